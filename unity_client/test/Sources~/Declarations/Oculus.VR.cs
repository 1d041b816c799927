public struct OVRPose { public UnityEngine.Vector3 position; public UnityEngine.Quaternion orientation; }

public static class OVRExtensions { public static extern OVRPose ToOVRPose(this OVRPlugin.Posef p); }

public static class OVRPlugin
{
    public enum Step { Render = -1 }
    public struct Posef { }
    public struct EyeGazeState { public Posef Pose; public float Confidence; public bool IsValid { get; } }
    public struct EyeGazesState { public EyeGazeState[] EyeGazes; public double Time; }
    public static bool eyeTrackingEnabled { get; }
    public static extern bool StartEyeTracking();
    public static extern bool GetEyeGazesState(Step stepId, int frameIndex, ref EyeGazesState eyeGazesState);
}
