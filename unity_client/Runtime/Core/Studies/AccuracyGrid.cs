using System;
using System.Collections.Generic;
using System.Linq;
using GazeServer.Boards;

namespace GazeServer.Studies
{
    /// <summary>Online-EYE's test of accuracy: 5×5 head-locked targets over ±15°, 2 s each, scored from 1 to 1.8 s and never learned from.</summary>
    public sealed class AccuracyGrid : Study
    {
        const double ShowS = 2, ScoreFromS = 1, ScoreToS = 1.8, StepDeg = 7.5;
        readonly Vec3[] grid;
        readonly List<(double Deg, double RawDeg)> errors = new List<(double, double)>(256);
        bool holding, scored;

        public AccuracyGrid(int seed = 0) : base("accuracy-grid", "Look at the centre of each dot until it moves.", 2, seed,
            "target", "azimuth_deg", "elevation_deg", "error_deg", "raw_error_deg", "frames")
        {
            HeadLockedInTrials = true;
            grid = Enumerable.Range(0, 25).OrderBy(_ => Random.Next())
                .Select(node => Vec3.Direction((node % 5 - 2) * StepDeg, (node / 5 - 2) * StepDeg) * DistanceM).ToArray();
        }

        public override string Summary => FormattableString.Invariant(
            $"mean error {Results.Mean("error_deg"):0.00}°; uncalibrated {Results.Mean("raw_error_deg"):0.00}°; {Results.Column("error_deg").Count()} of {grid.Length} targets had gaze");

        Vec3 Target => grid[Results.Count];

        protected override void Begin()
        {
            Shapes.Clear();
            errors.Clear();
            holding = scored = false;
            AddDisc(Target, Span(1), Tint.White);
            AddDisc(Target, Span(0.25), Tint.Red);
            ShowTarget(Target);
        }

        protected override void Run()
        {
            double elapsedS = Now.T - ShownT;
            if (elapsedS < ScoreFromS) return;
            if (!holding) HoldTarget();
            holding = true;
            Vec3 toTarget = ToWorld(Target) - Now.Gaze.Origin;
            if (elapsedS <= ScoreToS && Now.Gaze.Valid)
                errors.Add((Vec3.AngleDeg(Now.Gaze.Direction, toTarget), Vec3.AngleDeg(Now.RawDirection, toTarget)));
            if (elapsedS > ScoreToS && !scored)
            {
                scored = true;
                Log.ReportClick(new Click { T = Now.T, Target = ToWorld(Target), HoverT = ShownT + ScoreFromS, HeadLocked = true, DoNotLearn = true });
            }
            if (elapsedS < ShowS) return;

            Results.Add(Results.Count, Target.AzimuthDeg, Target.ElevationDeg,
                errors.Average(error => (double?)error.Deg), errors.Average(error => (double?)error.RawDeg), errors.Count);
            if (Results.Count < grid.Length) Begin();
            else Finish();
        }
    }
}
