using System;
using System.Linq;
using GazeServer.Boards;

namespace GazeServer.Studies
{
    /// <summary>Following a path by gaze, as in TimeGazer's navigation test: each dot must be held in turn. The score is the time.</summary>
    public sealed class PathTask : Study
    {
        const double DotDeg = 2, HoldS = 0.2, LimitS = 5;
        readonly int dots;
        double? enteredT;
        int interruptions;

        public PathTask(int dots = 24) : base("path-task", "Follow the path with your eyes,\nfrom one yellow dot to the next.", 2, 0,
            "dot", "reached", "duration_s", "interruptions") => this.dots = Math.Max(dots, 2);

        public override string Summary => FormattableString.Invariant(
            $"duration {Results.Column("duration_s").Sum():0.0} s; {Results.Column("reached").Sum()} of {dots} dots reached; {Results.Column("interruptions").Sum()} interruptions");

        Shape Dot => Shapes[Results.Count];

        protected override void Begin()
        {
            for (int at = 0; at < dots; at++)
            {
                double along = at / (dots - 1.0);
                AddDisc(Flat(30 * along - 15, 8 * Math.Sin(3 * Math.PI * along)), Span(DotDeg), Tint.Grey);
            }
            Light();
        }

        protected override void Run()
        {
            if (LooksAt(Dot)) enteredT ??= Now.T;
            else if (enteredT != null) (enteredT, interruptions) = (null, interruptions + 1);
            bool reached = Now.T - enteredT >= HoldS;
            if (!reached && Now.T - ShownT < LimitS) return;

            Dot.Tint = reached ? Tint.Green : Tint.Red;
            Results.Add(Results.Count, reached, Now.T - ShownT, interruptions);
            if (Results.Count < dots) Light();
            else Finish();
        }

        void Light()
        {
            (Dot.Tint, enteredT, interruptions) = (Tint.Yellow, null, 0);
            ShowTarget(Dot.Position);
        }
    }
}
