namespace UnityEngine.XR.OpenXR
{
    public class OpenXRSettings : ScriptableObject
    {
        public extern TFeature GetFeature<TFeature>() where TFeature : Features.OpenXRFeature;
#if UNITY_EDITOR
        public static extern OpenXRSettings GetSettingsForBuildTargetGroup(UnityEditor.BuildTargetGroup buildTargetGroup);
#endif
    }
}

namespace UnityEngine.XR.OpenXR.Features
{
    public abstract class OpenXRFeature : ScriptableObject { public bool enabled { get; set; } }
}

namespace UnityEngine.XR.OpenXR.Features.Interactions
{
    public class EyeGazeInteraction : OpenXRFeature { }
    public static class EyeTrackingUsages { public static InputFeatureUsage<Vector3> gazePosition; public static InputFeatureUsage<Quaternion> gazeRotation; }
}
