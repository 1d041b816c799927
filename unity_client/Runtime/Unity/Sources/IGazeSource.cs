using System;
using System.Collections.Generic;

namespace GazeServer
{
    /// <summary>An eye tracker. It is called on the main thread, once a frame.</summary>
    public interface IGazeSource : IDisposable
    {
        /// <summary>Why it cannot give gaze, and what to do; null when it can.</summary>
        string Problem { get; }

        /// <summary>Adds each sample captured since the last call, oldest first, in world space, stamped on the clock of `now`.</summary>
        void Poll(Rig rig, double now, List<GazeSample> samples);
    }
}
