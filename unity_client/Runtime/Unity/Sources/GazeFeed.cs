using System;
using System.Collections.Generic;
using UnityEngine;

namespace GazeServer
{
    /// <summary>Sends the samples of the best source that works, and names the cause when none does.</summary>
    internal sealed class GazeFeed : IDisposable
    {
        const double PatienceS = 5, SilentS = 0.25;
        const int AskAfterFrames = 30;
        readonly GazeServerClient owner;
        readonly List<IGazeSource> sources = new List<IGazeSource>();
        readonly List<GazeSample> samples = new List<GazeSample>(16);
        double lastT, blindS;
        int focusedFrames;
        bool asked;

        public GazeFeed(GazeServerClient owner)
        {
            this.owner = owner;
#if GAZESERVER_EXTENDED_EYE_TRACKING && GAZESERVER_MR_OPENXR && UNITY_WSA
            if (Wants(GazeSourceKind.HoloLensExtended)) sources.Add(new ExtendedEyeGaze(owner.settings.holoLensRateHz));
#endif
#if GAZESERVER_META
            if (Wants(GazeSourceKind.QuestPro)) sources.Add(new QuestProGaze());
#endif
#if GAZESERVER_OPENXR
            if (Wants(GazeSourceKind.OpenXR)) sources.Add(new OpenXRGaze());
#endif
            if (Wants(GazeSourceKind.Mouse) && (Application.isEditor || Choice == GazeSourceKind.Mouse)) sources.Add(new MouseGaze(owner.settings));
        }

        public GazeSample LastValid { get; private set; }
        public string Problem { get; private set; }

        GazeSourceKind Choice => owner.settings.source;

        public void Update()
        {
            double now = owner.Client.Now;
            AskForPermission();
            samples.Clear();
            IGazeSource source = owner.Rig.Camera == null ? null : Poll(now);
            // The server must hear of a tracker that gives nothing, or its monitor cannot name the cause.
            if (samples.Count == 0 && now - lastT > SilentS) samples.Add(owner.Rig.Sample(now, false, owner.Rig.Head));
            foreach (GazeSample captured in samples)
            {
                // A change of source can step back by its latency.
                GazeSample sample = captured;
                sample.T = lastT = Math.Max(sample.T, lastT);
                owner.Client.SendGaze(sample);
                if (sample.Valid) (LastValid, blindS, Problem) = (sample, 0, null);
            }
            // Time spent asleep or loading is no fault of the tracker's.
            blindS += Mathf.Min(Time.unscaledDeltaTime, 0.1f);
            if (blindS < PatienceS) return;

            string cause = Diagnose(source);
            if (cause != Problem) owner.events.Report(cause, owner);
            (Problem, blindS) = (cause, 0);
        }

        public void Dispose()
        {
            foreach (IGazeSource source in sources) source.Dispose();
        }

        // Android shows one request at a time and refuses any other, so the app's own go first. Each takes the focus.
        void AskForPermission()
        {
            if (asked || Choice is GazeSourceKind.Mouse or GazeSourceKind.Custom) return;
            focusedFrames = Application.isFocused ? focusedFrames + 1 : 0;
            asked = focusedFrames > AskAfterFrames || Problem != null;
            if (asked) AndroidSupport.AskForEyePermission();
        }

        bool Wants(GazeSourceKind kind) => Choice == GazeSourceKind.Automatic || Choice == kind;

        IGazeSource Poll(double now)
        {
            if (Choice == GazeSourceKind.Custom)
            {
                owner.CustomSource?.Poll(owner.Rig, now, samples);
                return owner.CustomSource;
            }
            foreach (IGazeSource source in sources)
            {
                source.Poll(owner.Rig, now, samples);
                if (source.Problem == null) return source;
            }
            return sources.Count > 0 ? sources[0] : null;
        }

        string Diagnose(IGazeSource source)
        {
            if (owner.Rig.Camera == null) return "There is no camera. Tag the headset's camera MainCamera, or set Head Camera on the client.";
            if (Choice != GazeSourceKind.Custom && !AndroidSupport.HasEyePermission)
                return "Eye tracking is not allowed. Turn it on in the headset's settings, and allow it for this app.";
            if (source != null) return source.Problem ?? "The tracker sees no eyes. Put the headset on, and run its own eye calibration once.";
            return Choice switch
            {
                GazeSourceKind.Custom => "The source is Custom, but no script has set GazeServerClient.CustomSource.",
                GazeSourceKind.QuestPro => "The QuestPro source needs the Meta XR Core SDK (com.meta.xr.sdk.core).",
                GazeSourceKind.HoloLensExtended =>
                    "The HoloLensExtended source needs UWP, the Mixed Reality OpenXR plugin, Microsoft.MixedReality.EyeTracking and the define GAZESERVER_EXTENDED_EYE_TRACKING.",
                _ => "No eye tracking SDK is installed. Add the OpenXR plugin (com.unity.xr.openxr).",
            };
        }
    }
}
