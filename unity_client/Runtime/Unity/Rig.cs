using UnityEngine;
using UnityEngine.XR;

namespace GazeServer
{
    /// <summary>The head, and the tracking space that devices report in, which is the camera's parent.</summary>
    public sealed class Rig
    {
        // More than this in one frame is a teleport or a snap turn.
        const float JumpM = 0.5f, JumpDeg = 10;
        Transform space;
        Pose lastSpace;
        XRInputSubsystem input;
        bool worn = true, sensesPresence, recentred, placed;

        /// <summary>Null while the scene has no camera.</summary>
        public Camera Camera { get; private set; }

        public Pose Head { get; private set; } = Pose.identity;
        public bool InHeadset { get; private set; }

        public Pose ToWorld(Vector3 position, Quaternion rotation) =>
            space == null ? new Pose(position, rotation) : new Pose(space.TransformPoint(position), space.rotation * rotation);

        /// <summary>A sample with this frame's head pose. `eye` is in world space, and looks along its forward axis.</summary>
        public GazeSample Sample(double t, bool valid, Pose eye) => Sample(t, valid, eye, Head);

        public static GazeSample Sample(double t, bool valid, Pose eye, Pose head) => new GazeSample
        {
            T = t, Valid = valid, Origin = eye.position.ToCore(), Direction = eye.forward.ToCore(),
            HeadPosition = head.position.ToCore(), HeadRotation = head.rotation.ToCore(),
        };

        internal void Update(Camera camera, GazeClient client)
        {
            Camera = camera;
            if (camera == null) return;
            space = camera.transform.parent;

            // The device is asked, not the camera: some rigs move the camera later in the frame than the eyes are read.
            InputDevice headset = InputDevices.GetDeviceAtXRNode(XRNode.CenterEye);
            InHeadset = headset.isValid;
            Head = headset.TryGetFeatureValue(CommonUsages.centerEyePosition, out Vector3 position) &&
                   headset.TryGetFeatureValue(CommonUsages.centerEyeRotation, out Quaternion rotation)
                ? ToWorld(position, rotation)
                : new Pose(camera.transform.position, camera.transform.rotation);
            // Believed only once it has been true: a sensor that never is would keep gaze pointing off for good.
            bool reports = headset.TryGetFeatureValue(CommonUsages.userPresence, out bool present);
            sensesPresence |= reports && present;
            SetWorn(!sensesPresence || !reports || present, client);

            if (InHeadset && input == null && (input = headset.subsystem) != null) input.trackingOriginUpdated += OnRecentred;
            Pose now = ToWorld(Vector3.zero, Quaternion.identity);
            bool jumped = Vector3.Distance(now.position, lastSpace.position) > JumpM || Quaternion.Angle(now.rotation, lastSpace.rotation) > JumpDeg;
            if (placed && (recentred || jumped)) client.ReportOriginChanged();
            (lastSpace, recentred, placed) = (now, false, true);
        }

        internal void SetWorn(bool now, GazeClient client)
        {
            if (now != worn) client.SetWorn(worn = now);
        }

        internal void Release()
        {
            if (input != null) input.trackingOriginUpdated -= OnRecentred;
            input = null;
        }

        void OnRecentred(XRInputSubsystem _) => recentred = true;
    }
}
