using GazeServer.Studies;
using UnityEngine;

namespace GazeServer.Samples
{
    /// <summary>Add it to any object, and start the server with --record. Give the recordings to `gazeserver train`.</summary>
    [AddComponentMenu("Gaze Server/Samples/Training Task")]
    public sealed class TrainingTaskSample : StudyRunner
    {
        [Min(1)] public int rounds = 6;
        [Min(1)] public int trialsPerRound = 20;

        [Tooltip("The same seed gives the same targets.")]
        public int seed;

        protected override Study Create() => new TrainingTask(rounds, trialsPerRound, seed);
    }
}
