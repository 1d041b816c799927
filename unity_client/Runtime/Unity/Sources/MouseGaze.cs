using System.Collections.Generic;
using UnityEngine;

namespace GazeServer
{
    /// <summary>The mouse as an imperfect eye tracker, for trying an app without a headset.</summary>
    internal sealed class MouseGaze : IGazeSource
    {
        const float NoiseDeg = 0.25f;
        const double MaxRateHz = 120;
        readonly GazeServerSettings settings;

        // Not Unity's generator, whose sequence the app may have seeded.
        readonly System.Random noise = new System.Random();
        double lastT;

        public MouseGaze(GazeServerSettings settings) => this.settings = settings;

        public string Problem { get; private set; }

        public void Poll(Rig rig, double now, List<GazeSample> samples)
        {
            // With a headset on, the mouse must never pass for the eyes unless it was asked for.
            Problem = rig.InHeadset && settings.source != GazeSourceKind.Mouse ? "The headset gives no eye gaze. Install the OpenXR plugin or Meta's SDK."
                : DesktopMouse.Present ? null : "There is no mouse to stand in for the eyes.";
            if (Problem != null || now - lastT < 1 / MaxRateHz) return;
            lastT = now;
            Pose aim = DesktopMouse.Aim(rig.Camera);
            aim.rotation *= Quaternion.Euler(Noise() - settings.mouseErrorDeg.y, Noise() + settings.mouseErrorDeg.x, 0);
            samples.Add(rig.Sample(now, true, aim));
        }

        public void Dispose() { }

        float Noise() => NoiseDeg * (float)(noise.NextDouble() - noise.NextDouble());
    }
}
