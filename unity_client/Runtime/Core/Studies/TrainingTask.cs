using System;
using System.Linq;
using GazeServer.Boards;

namespace GazeServer.Studies
{
    /// <summary>
    /// TimeGazer's data collection, in a 2 m square at 3 m: hold a marker for 1 s, follow an arrow, and hold a cross for 5 s.
    /// The server's recording of it is what `gazeserver train` reads.
    /// </summary>
    public sealed class TrainingTask : Study
    {
        const double SideM = 2, MarkerS = 1, ArriveS = 0.1, HoldS = 5, SearchS = 5;

        // Twice the marker's width, so that an imperfect calibration does not stall the task.
        const double ZoneM = 0.4;
        readonly int rounds, trialsPerRound;
        readonly Shape zone = new Shape { WidthM = ZoneM };
        bool atMarker;
        double? enteredT, holdT;
        int frames, framesOnTarget;

        public TrainingTask(int rounds = 6, int trialsPerRound = 20, int seed = 0) : base("training-task",
            "Look at the marker. Then follow the arrow,\nand look at the centre of the cross.", 3, seed,
            "round", "x_m", "y_m", "found", "search_s", "on_target_share") => (this.rounds, this.trialsPerRound) = (rounds, trialsPerRound);

        public override string Summary => FormattableString.Invariant(
            $"{Results.Column("found").Sum()} of {Results.Count} crosses found; on target for {Results.Mean("on_target_share"):0%} of each hold");

        int Round => Results.Count / trialsPerRound;

        protected override void Begin()
        {
            (zone.Position, atMarker, enteredT) = (RandomPoint(SideM, zone.Position, ZoneM), true, null);
            Shapes.Clear();
            AddDisc(zone.Position, 0.2, Tint.Red);
            AddDisc(zone.Position, 0.1, Tint.Blue);
            HideTarget();
        }

        protected override void Run()
        {
            enteredT = LooksAt(zone) ? enteredT ?? Now.T : (double?)null;
            if (atMarker)
            {
                if (Now.T - enteredT >= MarkerS) ShowCross();
            }
            else if (holdT != null)
            {
                (frames, framesOnTarget) = (frames + 1, framesOnTarget + (enteredT == null ? 0 : 1));
                if (Now.T - holdT >= HoldS) EndTrial();
            }
            else if (Now.T - enteredT >= ArriveS)
            {
                holdT = Now.T;
                HoldTarget();
            }
            else if (Now.T - ShownT >= SearchS) EndTrial();
        }

        void ShowCross()
        {
            Vec3 from = zone.Position, to = RandomPoint(SideM, from, apartM: 0.5);
            (zone.Position, atMarker, enteredT, holdT, frames, framesOnTarget) = (to, false, null, null, 0, 0);
            Shapes.Clear();
            AddArrow(from, to);
            Add(new Shape { Kind = ShapeKind.Cross, Tint = Tint.Yellow, Position = to, WidthM = 0.2 });
            ShowTarget(to);
        }

        void EndTrial()
        {
            Results.Add(Round, zone.Position.X, zone.Position.Y, holdT != null, holdT - ShownT, frames > 0 ? framesOnTarget / (double)frames : (double?)null);
            if (Round == rounds) Finish();
            else if (Results.Count % trialsPerRound != 0) Begin();
            else
            {
                HideTarget();
                WaitToStart($"Take a break.\nRound {Round + 1} of {rounds} is next.");
            }
        }
    }
}
