using System;
using System.Linq;
using GazeServer.Boards;

namespace GazeServer.Studies
{
    /// <summary>TimeGazer's selection task: rounds of eight spheres at 3 m, each to be held for 1 s within 5 s.</summary>
    public sealed class DwellTask : Study
    {
        const int SpheresPerRound = 8;
        const double DwellS = 1, LimitS = 5, SideM = 1.4;
        readonly double[] radiiM;
        Shape sphere;
        double? enteredT;
        double longestS, totalS, lastT;
        int interruptions;

        public DwellTask(int repeats = 3, int seed = 0) : base("dwell-task", "Follow the arrow, and look at each\nsphere until it disappears.", 3, seed,
            "round", "radius_m", "x_m", "y_m", "completed", "duration_s", "on_target_s", "interruptions", "interruptions_if_completed", "fixation_ratio_if_failed")
        {
            radiiM = Enumerable.Repeat(new[] { 0.10, 0.06, 0.04 }, repeats).SelectMany(sizes => sizes.OrderBy(_ => Random.Next())).ToArray();
        }

        /// <summary>The paper's ACR, ATD, GI and FTR. The fixation ratio is a failed trial's longest dwell over the 1 s needed.</summary>
        public override string Summary => FormattableString.Invariant(
            $"completion rate {Results.Mean("completed"):0.00}; duration {Results.Mean("duration_s") * SpheresPerRound:0.0} s a round; interruptions {Results.Mean("interruptions_if_completed"):0.00}; fixation ratio {Results.Mean("fixation_ratio_if_failed"):0.00}");

        int Round => Results.Count / SpheresPerRound;

        protected override void Begin()
        {
            Vec3 from = sphere?.Position ?? Flat(0, 0), to = RandomPoint(SideM, from, apartM: 0.4);
            Shapes.Clear();
            AddArrow(from, to);
            sphere = AddDisc(to, 2 * radiiM[Round], Tint.Yellow);
            (enteredT, longestS, totalS, interruptions, lastT) = (null, 0, 0, 0, Now.T);
            ShowTarget(to);
        }

        protected override void Run()
        {
            if (LooksAt(sphere))
            {
                if (enteredT == null && interruptions == 0) HoldTarget();
                if (enteredT != null) totalS += Now.T - lastT;
                enteredT ??= Now.T;
                longestS = Math.Max(longestS, Now.T - enteredT.Value);
            }
            else if (enteredT != null) (enteredT, interruptions) = (null, interruptions + 1);
            (lastT, sphere.Tint) = (Now.T, enteredT == null ? Tint.Yellow : Tint.Green);

            bool completed = longestS >= DwellS;
            if (!completed && Now.T - ShownT < LimitS) return;
            Results.Add(Round, radiiM[Round], sphere.Position.X, sphere.Position.Y, completed, Now.T - ShownT, totalS, interruptions,
                completed ? interruptions : (int?)null, completed ? (double?)null : longestS / DwellS);
            if (Round == radiiM.Length) Finish();
            else if (Results.Count % SpheresPerRound != 0) Begin();
            else
            {
                HideTarget();
                sphere = null;
                WaitToStart($"Round {Round + 1} of {radiiM.Length}.");
            }
        }
    }
}
