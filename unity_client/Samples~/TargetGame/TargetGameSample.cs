using GazeServer.Studies;
using UnityEngine;

namespace GazeServer.Samples
{
    /// <summary>Add it to any object. Aiming passes from the controller to gaze as the hits calibrate it; a white dot shows when.</summary>
    [AddComponentMenu("Gaze Server/Samples/Target Game")]
    public sealed class TargetGameSample : StudyRunner
    {
        [Min(1)] public int targets = 50;

        [Tooltip("The same seed gives the same targets.")]
        public int seed;

        protected override Study Create() => new TargetGame(targets, seed);
    }
}
