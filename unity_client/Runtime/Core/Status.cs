namespace GazeServer
{
    public enum ConnectionState { Stopped, Paused, Connecting, NeedsPairingCode, Refused, Connected }

    public readonly struct ConnectionStatus
    {
        public readonly ConnectionState State;

        /// <summary>What is happening, and what to do about it, for the person at the headset.</summary>
        public readonly string Detail;

        public ConnectionStatus(ConnectionState state, string detail) { State = state; Detail = detail; }

        public override string ToString() => Detail;
    }

    /// <summary>Where the direction of a <see cref="GazeReading"/> came from.</summary>
    public enum ReadingSource
    {
        /// <summary>There has been no valid sample yet.</summary>
        None,

        /// <summary>The server's stabilized gaze.</summary>
        Server,

        /// <summary>The client's own calibrated sample, because the newest reply is too old.</summary>
        LocalReplyLate,

        /// <summary>The client's own calibrated sample, because the gaze has jumped since the newest reply.</summary>
        LocalGazeJumped,
    }

    /// <summary>Gaze, or the reason to point with the controller.</summary>
    public enum PointingState { NoGaze, ServerSilent, Manual, Unproven, Inaccurate, Removed, Operator, Gaze }

    /// <summary>The best gaze there is at this instant.</summary>
    public struct GazeReading
    {
        /// <summary>The ray in world space. It is never NaN, and holds still through a blink.</summary>
        public Vec3 Origin, Direction;

        /// <summary>The newest sample is valid and recent.</summary>
        public bool Valid;

        public bool Fixation;
        public ReadingSource Source;
        public PointingState Pointing;

        /// <summary>The time since the sample behind this direction was captured.</summary>
        public double AgeS;

        /// <summary>The radius that should hold 90% of errors; infinite until the server has stated one.</summary>
        public double ErrorRadiusDeg;

        public bool PointWithGaze => Pointing == PointingState.Gaze;
    }
}
