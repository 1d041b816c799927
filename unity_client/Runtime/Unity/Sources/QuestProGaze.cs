#if GAZESERVER_META
using System.Collections.Generic;
using UnityEngine;

namespace GazeServer
{
    /// <summary>Quest Pro, through OVRPlugin. OVREyeGaze is not used, since it keeps its old pose when the eyes are lost.</summary>
    internal sealed class QuestProGaze : IGazeSource
    {
        const float MinConfidence = 0.5f;
        const double RetryS = 1;
        readonly TrackerClock clock = new TrackerClock();
        OVRPlugin.EyeGazesState state;
        double retryAt, lastTime;

        public string Problem { get; private set; }

        public void Poll(Rig rig, double now, List<GazeSample> samples)
        {
            if (!rig.InHeadset || !OVRPlugin.GetEyeGazesState(OVRPlugin.Step.Render, -1, ref state))
            {
                Problem = "OVRPlugin gives no eye gaze. Add an OVRManager with Eye Tracking Support, and turn eye tracking on in the headset's settings.";
                if (!rig.InHeadset || now < retryAt) return;
                // The permission may be granted at any time.
                retryAt = now + RetryS;
                if (AndroidSupport.HasEyePermission && !OVRPlugin.eyeTrackingEnabled) OVRPlugin.StartEyeTracking();
                return;
            }
            Problem = null;
            if (state.Time == lastTime) return;
            lastTime = state.Time;

            // One eye alone is off by half the vergence, which would look like a saccade.
            OVRPlugin.EyeGazeState left = state.EyeGazes[0], right = state.EyeGazes[1];
            bool valid = left.IsValid && right.IsValid && Mathf.Min(left.Confidence, right.Confidence) >= MinConfidence;
            Pose eye = valid ? Between(rig, left.Pose.ToOVRPose(), right.Pose.ToOVRPose()) : rig.Head;
            samples.Add(rig.Sample(clock.ToClientTime(state.Time, now), valid, eye));
        }

        // Tracking stays on: the app may be using it too.
        public void Dispose() { }

        static Pose Between(Rig rig, OVRPose left, OVRPose right) =>
            rig.ToWorld((left.position + right.position) * 0.5f, Quaternion.Slerp(left.orientation, right.orientation, 0.5f));
    }
}
#endif
