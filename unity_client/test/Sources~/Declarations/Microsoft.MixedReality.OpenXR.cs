namespace Microsoft.MixedReality.OpenXR
{
    public enum FrameTime { OnUpdate }
    public class SpatialGraphNode
    {
        public static extern SpatialGraphNode FromDynamicNodeId(System.Guid id);
        public extern bool TryLocate(FrameTime frameTime, out UnityEngine.Pose pose);
        public extern bool TryLocate(long qpcTime, out UnityEngine.Pose pose);
    }
}
