#if GAZESERVER_OPENXR
using System.Collections.Generic;
using UnityEngine;
using UnityEngine.XR;
using UnityEngine.XR.OpenXR.Features.Interactions;

namespace GazeServer
{
    /// <summary>OpenXR's eye gaze, on any headset. It has no capture time, so there is one sample a frame.</summary>
    internal sealed class OpenXRGaze : IGazeSource
    {
        readonly List<InputDevice> devices = new List<InputDevice>();
        InputDevice eyes;

        public string Problem => eyes.isValid ? null
            : "OpenXR offers no eye gaze. Add the Eye Gaze Interaction Profile in Project Settings > XR Plug-in Management > OpenXR, and allow eye tracking on the headset.";

        public void Poll(Rig rig, double now, List<GazeSample> samples)
        {
            if (!eyes.isValid) eyes = Find();
            if (!eyes.isValid) return;
            if (eyes.TryGetFeatureValue(CommonUsages.isTracked, out bool tracked) && tracked &&
                eyes.TryGetFeatureValue(EyeTrackingUsages.gazePosition, out Vector3 position) &&
                eyes.TryGetFeatureValue(EyeTrackingUsages.gazeRotation, out Quaternion rotation))
                samples.Add(rig.Sample(now, true, rig.ToWorld(position, rotation)));
            else samples.Add(rig.Sample(now, false, rig.Head));
        }

        public void Dispose() { }

        // The headset itself may claim eye tracking too, without having the pose.
        InputDevice Find()
        {
            InputDevices.GetDevicesWithCharacteristics(InputDeviceCharacteristics.EyeTracking, devices);
            foreach (InputDevice device in devices)
                if (device.TryGetFeatureValue(EyeTrackingUsages.gazeRotation, out Quaternion _)) return device;
            return default;
        }
    }
}
#endif
