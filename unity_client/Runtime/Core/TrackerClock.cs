using System;

namespace GazeServer
{
    /// <summary>Moves a tracker's timestamps onto the client's clock, keeping their spacing.</summary>
    public sealed class TrackerClock
    {
        const double MaxDrift = 1e-3, StepS = 1;
        double offsetS = double.PositiveInfinity, lastNow;

        /// <summary>The least delay seen is taken as none. It may creep up, for drift, and starts afresh after a step.</summary>
        public double ToClientTime(double trackerS, double now)
        {
            double delayS = now - trackerS;
            offsetS = delayS - offsetS > StepS ? delayS : Math.Min(offsetS + MaxDrift * (now - lastNow), delayS);
            lastNow = now;
            return trackerS + offsetS;
        }
    }
}
