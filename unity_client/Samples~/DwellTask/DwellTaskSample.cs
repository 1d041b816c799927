using GazeServer.Studies;
using UnityEngine;

namespace GazeServer.Samples
{
    /// <summary>Add it to any object. Switch the stabilizer on the monitor page between runs to compare conditions.</summary>
    [AddComponentMenu("Gaze Server/Samples/Dwell Task")]
    public sealed class DwellTaskSample : StudyRunner
    {
        [Tooltip("Rounds for each of the three sphere sizes.")]
        [Min(1)] public int repeats = 3;

        [Tooltip("The same seed gives the same targets.")]
        public int seed;

        protected override Study Create() => new DwellTask(repeats, seed);
    }
}
