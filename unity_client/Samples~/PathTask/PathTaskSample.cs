using GazeServer.Studies;
using UnityEngine;

namespace GazeServer.Samples
{
    /// <summary>Add it to any object. It times how long the eyes take to follow a path of dots.</summary>
    [AddComponentMenu("Gaze Server/Samples/Path Task")]
    public sealed class PathTaskSample : StudyRunner
    {
        [Min(2)] public int dots = 24;

        protected override Study Create() => new PathTask(dots);
    }
}
