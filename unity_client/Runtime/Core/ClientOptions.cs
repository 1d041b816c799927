using System;

namespace GazeServer
{
    public sealed class ClientOptions
    {
        /// <summary>The same for a headset's whole life, and different for each headset.</summary>
        public string DeviceId;

        /// <summary>Who wears the headset, if the app knows at the start.</summary>
        public string Participant = "";

        /// <summary>Where pairing keys are kept. Without it, the code is asked for at each run.</summary>
        public string KeyFolder;

        /// <summary>Seconds on the clock that samples and clicks are stamped with. Any thread may call it.</summary>
        public Func<double> Clock = Monotonic.Seconds;

        /// <summary>A sample that has waited this long to be sent is dropped.</summary>
        public double DropGazeAfterS = 0.2;

        /// <summary>When a sample has gone unanswered this long, the cursor uses the client's own calibrated sample.</summary>
        public double ReplyLateAfterS = 0.1;

        /// <summary>So it does when the gaze is this far from the newest reply.</summary>
        public double JumpDeg = 1.5;

        /// <summary>After this long with no reply, or with no valid sample, pointing returns to the controller.</summary>
        public double SilentAfterS = 0.5;

        /// <summary>
        /// After this long with nothing from the server, the client connects afresh instead of waiting for TCP,
        /// which retries after about 0.2 and 0.6 s and then not until 1.4 s.
        /// </summary>
        public double RedialAfterS = 0.7;
    }

    internal static class Monotonic
    {
        public static double Seconds() => System.Diagnostics.Stopwatch.GetTimestamp() / (double)System.Diagnostics.Stopwatch.Frequency;
    }
}
