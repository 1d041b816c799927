#if GAZESERVER_EXTENDED_EYE_TRACKING && GAZESERVER_MR_OPENXR && UNITY_WSA
using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.MixedReality.EyeTracking;
using Microsoft.MixedReality.OpenXR;
using UnityEngine;

namespace GazeServer
{
    /// <summary>HoloLens 2 at 60 or 90 Hz. It drains the tracker's buffer, so the frame rate does not limit the samples.</summary>
    internal sealed class ExtendedEyeGaze : IGazeSource
    {
        const int MaxPerFrame = 32;
        const double StaleS = 0.25;
        readonly TrackerClock clock = new TrackerClock();
        readonly int rateHz;
        EyeGazeTrackerWatcher watcher;
        volatile EyeGazeTracker tracker;
        volatile string problem = "Extended Eye Tracking has found no tracker. It needs a HoloLens 2 and the GazeInput capability.";
        volatile bool disposed;
        SpatialGraphNode node;
        TimeSpan last;

        public ExtendedEyeGaze(int rateHz)
        {
            this.rateHz = rateHz;
            Watch();
        }

        public string Problem => tracker == null || node == null ? problem : null;

        public void Poll(Rig rig, double now, List<GazeSample> samples)
        {
            EyeGazeTracker open = tracker;
            node = open == null ? null : node ?? SpatialGraphNode.FromDynamicNodeId(open.TrackerSpaceLocatorNodeId);
            if (node == null) return;

            // Asking for the newest first bounds the loop, so that the tracker is never asked for a reading that it lacks.
            EyeGazeTrackerReading newest = open.TryGetReadingAtTimestamp(DateTime.Now);
            if (newest == null || !node.TryLocate(FrameTime.OnUpdate, out Pose trackerNow)) return;
            TimeSpan until = newest.SystemRelativeTime;
            double untilT = clock.ToClientTime(until.TotalSeconds, now);
            if ((until - last).TotalSeconds > StaleS) last = until - TimeSpan.FromTicks(1);

            // The tracker is fixed to the head, so its pose at the capture time gives the head's too.
            Pose headInTracker = Relative(rig.Head, rig.ToWorld(trackerNow.position, trackerNow.rotation));
            for (int count = 0; last < until && count < MaxPerFrame; count++)
            {
                EyeGazeTrackerReading reading = open.TryGetReadingAfterSystemRelativeTime(last);
                if (reading == null) break;
                last = reading.SystemRelativeTime;
                samples.Add(Sample(rig, reading, untilT - (until - last).TotalSeconds, headInTracker));
            }
        }

        public void Dispose()
        {
            disposed = true;
            watcher?.Stop();
            tracker?.Close();
            tracker = null;
        }

        static Pose Relative(Pose pose, Pose to)
        {
            Quaternion back = Quaternion.Inverse(to.rotation);
            return new Pose(back * (pose.position - to.position), back * pose.rotation);
        }

        static Vector3 LeftHanded(System.Numerics.Vector3 vector) => new Vector3(vector.X, vector.Y, -vector.Z);

        GazeSample Sample(Rig rig, EyeGazeTrackerReading reading, double t, Pose headInTracker)
        {
            if (!reading.TryGetCombinedEyeGazeInTrackerSpace(out System.Numerics.Vector3 origin, out System.Numerics.Vector3 direction) ||
                !node.TryLocate(reading.SystemRelativeTime.Ticks, out Pose then))
                return rig.Sample(t, false, rig.Head);
            Pose world = rig.ToWorld(then.position, then.rotation);
            var eye = new Pose(LeftHanded(origin), Quaternion.LookRotation(LeftHanded(direction)));
            return Rig.Sample(t, true, eye.GetTransformedBy(world), headInTracker.GetTransformedBy(world));
        }

        async void Watch()
        {
            try
            {
#if ENABLE_WINMD_SUPPORT
                if (await Windows.Perception.People.EyesPose.RequestAccessAsync() != Windows.UI.Input.GazeInputAccessStatus.Allowed)
                {
                    problem = "Eye tracking is not allowed. Allow it for this app in Settings > Privacy > Eye tracker.";
                    return;
                }
#endif
                if (disposed) return;
                watcher = new EyeGazeTrackerWatcher();
                watcher.EyeGazeTrackerAdded += Open;
                watcher.EyeGazeTrackerRemoved += (_, gone) => tracker = null;
                await watcher.StartAsync();
            }
            catch (Exception error)
            {
                problem = "Extended Eye Tracking did not start: " + error.Message;
            }
        }

        async void Open(object sender, EyeGazeTracker found)
        {
            try
            {
                await found.OpenAsync(true);
                found.SetTargetFrameRate(found.SupportedTargetFrameRates.OrderBy(rate => Math.Abs(rate.FramesPerSecond - rateHz)).First());
                if (disposed) found.Close();
                else tracker = found;
            }
            catch (Exception error)
            {
                problem = "Extended Eye Tracking could not open the tracker: " + error.Message;
            }
        }
    }
}
#endif
