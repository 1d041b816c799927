using System;
using System.Text;
using GazeServer.Boards;

namespace GazeServer.Studies
{
    /// <summary>What a study tells the server. <see cref="GazeClient"/> is one.</summary>
    public interface IStudyLog
    {
        void Annotate(string text);
        long ReportClick(Click click);
        void ReportHover(Vec3 target, bool entered, string name = "");
    }

    /// <summary>A task: its instructions, its trials and its score. It marks each target in the server's recording.</summary>
    public abstract class Study : Board
    {
        const double LostAfterS = 0.5;
        Shape reportedHover;
        bool running;
        int targetId = -1;
        Vec3 target;

        protected Study(string name, string instructions, double distanceM, int seed, params string[] columns) : base(distanceM)
        {
            (Name, Random, Results) = (name, new Random(seed), new ResultTable(columns));
            WaitToStart(instructions);
        }

        public string Name { get; }
        public IStudyLog Log { get; set; }
        public ResultTable Results { get; }
        public bool Done { get; private set; }

        /// <summary>The mean error under which this study wants gaze pointing, if it has a wish.</summary>
        public double? ThresholdDeg { get; protected set; }

        public abstract string Summary { get; }

        protected Random Random { get; }

        /// <summary>When <see cref="ShowTarget"/> was last called.</summary>
        protected double ShownT { get; private set; }

        /// <summary>Whether the pointer is drawn during trials. A cursor draws the eye, so fixation tasks hide it.</summary>
        protected bool PointsInTrials { get; set; }

        protected bool HeadLockedInTrials { get; set; }

        // In a trial, a hand that has left the cameras' view must not turn looking into answering.
        protected sealed override bool AllowsDwell => !running;

        protected sealed override bool StaysInView => !running && !Done;

        /// <summary>Call it when the study is stopped early, so that the recording does not show a target for ever.</summary>
        public void Abandon()
        {
            HideTarget();
            Log.Annotate($"{Name}: stopped after {Results.Count} trials");
        }

        /// <summary>Start was pressed: show the next trial.</summary>
        protected abstract void Begin();

        /// <summary>One frame of a trial.</summary>
        protected virtual void Run() { }

        protected sealed override void Advance()
        {
            if (running && Hovered != reportedHover)
            {
                if (reportedHover != null) Log.ReportHover(ToWorld(reportedHover.Position), entered: false);
                if (Hovered != null) Log.ReportHover(ToWorld(Hovered.Position), entered: true);
                reportedHover = Hovered;
            }
            if (running) Run();
        }

        protected void WaitToStart(string text)
        {
            ShowText(text);
            AddButton("Start", 0, -6, 8, 4, () =>
            {
                Shapes.Clear();
                (running, ShowsPointer, HeadLocked) = (true, PointsInTrials, HeadLockedInTrials);
                Log.Annotate($"{Name}: start");
                Begin();
            });
        }

        protected void Finish()
        {
            HideTarget();
            Log.Annotate($"{Name}: {Summary}");
            ShowText("Done.\n" + Summary.Replace("; ", "\n"));
            Done = true;
        }

        protected bool LooksAt(Shape shape) => Now.Gaze.AgeS < LostAfterS && Hits(shape, Now.Gaze.Origin, Now.Gaze.Direction);

        protected void ReportClickOn(Shape shape) => Log.ReportClick(new Click
        {
            T = Now.T, Target = ToWorld(shape.Position), SizeM = shape.WidthM, HoverT = HoveredSinceT, Pointer = Now.Pointer,
        });

        protected Shape AddArrow(Vec3 from, Vec3 to) => Add(new Shape
        {
            Kind = ShapeKind.Arrow, Tint = Tint.Grey, Position = from, WidthM = 0.2,
            AngleDeg = Math.Atan2(to.Y - from.Y, to.X - from.X) * Vec3.DegreesPerRadian,
        });

        /// <summary>A random point of a square on the board, at least `apartM` from another.</summary>
        protected Vec3 RandomPoint(double sideM, Vec3 awayFrom, double apartM)
        {
            while (true)
            {
                var point = new Vec3((Random.NextDouble() - 0.5) * sideM, (Random.NextDouble() - 0.5) * sideM, DistanceM);
                if ((point - awayFrom).Length >= apartM) return point;
            }
        }

        /// <summary>Marks in the recording that a new target has appeared, at this point of the board.</summary>
        protected void ShowTarget(Vec3 onBoard)
        {
            (targetId, target, ShownT) = (targetId + 1, onBoard, Now.T);
            Mark("acquire");
        }

        /// <summary>Marks that the eyes should be on the target from now on.</summary>
        protected void HoldTarget() => Mark("hold");

        protected void HideTarget() => Log.Annotate("{\"target_id\":-1}");

        void Mark(string phase)
        {
            var json = new JsonWriter();
            json.Open();
            json.Field("target_id", targetId).Field("phase", phase).Field("target", HeadLocked ? target : ToWorld(target))
                .Field("head_locked", HeadLocked).End();
            Log.Annotate(Encoding.UTF8.GetString(json.Written));
        }

        void ShowText(string text)
        {
            (running, ShowsPointer, HeadLocked) = (false, true, false);
            Shapes.Clear();
            AddText(text, 0, 3);
        }
    }
}
