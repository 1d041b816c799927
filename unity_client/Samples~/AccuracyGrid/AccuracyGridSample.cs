using GazeServer.Studies;
using UnityEngine;

namespace GazeServer.Samples
{
    /// <summary>Add it to any object. It measures the error at 25 points in 50 s, and leaves the calibration as it was.</summary>
    [AddComponentMenu("Gaze Server/Samples/Accuracy Grid")]
    public sealed class AccuracyGridSample : StudyRunner
    {
        [Tooltip("The same seed gives the same targets.")]
        public int seed;

        protected override Study Create() => new AccuracyGrid(seed);
    }
}
