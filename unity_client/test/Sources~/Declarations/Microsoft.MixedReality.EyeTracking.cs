using System;
using System.Collections.Generic;
using System.Numerics;
using System.Threading.Tasks;

namespace Microsoft.MixedReality.EyeTracking
{
    public class EyeGazeTrackerWatcher
    {
        public extern event EventHandler<EyeGazeTracker> EyeGazeTrackerAdded;
        public extern event EventHandler<EyeGazeTracker> EyeGazeTrackerRemoved;
        public extern Task StartAsync();
        public extern void Stop();
    }
    public class EyeGazeTrackerFrameRate { public uint FramesPerSecond { get; } }
    public class EyeGazeTracker
    {
        public IReadOnlyList<EyeGazeTrackerFrameRate> SupportedTargetFrameRates { get; }
        public Guid TrackerSpaceLocatorNodeId { get; }
        public extern Task OpenAsync(bool restrictedMode);
        public extern void Close();
        public extern void SetTargetFrameRate(EyeGazeTrackerFrameRate newFrameRate);
        public extern EyeGazeTrackerReading TryGetReadingAtTimestamp(DateTime timestamp);
        public extern EyeGazeTrackerReading TryGetReadingAfterSystemRelativeTime(TimeSpan time);
    }
    public class EyeGazeTrackerReading
    {
        public TimeSpan SystemRelativeTime { get; }
        public extern bool TryGetCombinedEyeGazeInTrackerSpace(out Vector3 origin, out Vector3 direction);
    }
}
