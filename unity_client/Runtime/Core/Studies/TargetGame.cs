using System;
using System.Linq;
using GazeServer.Boards;

namespace GazeServer.Studies
{
    /// <summary>Online-EYE's game: 50 targets, 4.5° wide, within ±15°. Each hit calibrates, and aiming passes to gaze at 1.5°.</summary>
    public sealed class TargetGame : Study
    {
        const double WidthDeg = 4.5, RangeDeg = 15;
        readonly int targets;
        Shape target;
        int misses;

        public TargetGame(int targets = 50, int seed = 0) : base("target-game", "Aim at each target and pull the trigger.", 2, seed,
            "target", "azimuth_deg", "elevation_deg", "duration_s", "misses", "gaze_pointing") =>
            (this.targets, ThresholdDeg, PointsInTrials) = (targets, 1.5, true);

        public override string Summary => FormattableString.Invariant(
            $"{Results.Count} targets; {Results.Mean("duration_s"):0.00} s each; {Results.Column("misses").Sum()} misses; {Results.Column("gaze_pointing").Sum()} hit by gaze");

        protected override void Begin()
        {
            Vec3 next;
            do next = Vec3.Direction(Angle(), Angle()) * DistanceM;
            while (target != null && Vec3.AngleDeg(next, target.Position) < WidthDeg);
            Shapes.Clear();
            (target, misses) = (AddDisc(next, Span(WidthDeg), Tint.Green), 0);
            target.Press = Hit;
            AddDisc(next, Span(0.4), Tint.Dark);
            ShowTarget(next);
        }

        // A miss says nothing of where the person looked, so it is counted and not reported.
        protected override void Missed() => misses++;

        double Angle() => (2 * Random.NextDouble() - 1) * RangeDeg;

        void Hit()
        {
            ReportClickOn(target);
            Results.Add(Results.Count, target.Position.AzimuthDeg, target.Position.ElevationDeg, Now.T - ShownT, misses, Now.Pointer == PointerKind.Gaze);
            if (Results.Count < targets) Begin();
            else Finish();
        }
    }
}
