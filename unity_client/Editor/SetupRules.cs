using System.Collections.Generic;
using System.Linq;
using System.Xml.Linq;

namespace GazeServer.Editor
{
    /// <summary>What each headset needs from a build, with no use of Unity, so that it can be tested.</summary>
    internal static class SetupRules
    {
        const string Android = "http://schemas.android.com/apk/res/android", Tools = "http://schemas.android.com/tools";
        const string Capabilities = "Tick it in Project Settings > Player > Publishing Settings > Capabilities.";
        const string EyeFix = "Add the Eye Gaze Interaction Profile and tick Quest Pro under Meta Quest Support, or set Eye Tracking Support on the OVRManager.";

        public static IEnumerable<string> HoloLens(bool gazeInput, bool privateNetwork)
        {
            if (!gazeInput) yield return "The capability GazeInput is missing, so the app would get no gaze. " + Capabilities;
            if (!privateNetwork) yield return "The capability PrivateNetworkClientServer is missing, so the app could not reach the server. " + Capabilities;
        }

        public static IEnumerable<string> EyeGaze(bool hasOpenXR, bool hasProfile, bool hasOtherSource)
        {
            if (hasOtherSource || (hasOpenXR && hasProfile)) yield break;
            yield return hasOpenXR
                ? "The Eye Gaze Interaction Profile is missing. Add it in Project Settings > XR Plug-in Management > OpenXR, on this platform's tab."
                : "No eye tracking SDK is installed. Add the OpenXR plugin (com.unity.xr.openxr).";
        }

        /// <param name="manifests">The text of every manifest that Gradle will merge.</param>
        public static IEnumerable<string> Quest(IEnumerable<string> manifests, bool usesLsl)
        {
            var named = manifests.SelectMany(manifest => XDocument.Parse(manifest).Descendants())
                .Select(element => (Name: (string)element.Attribute(XName.Get("name", Android)) ?? "", Removed: (string)element.Attribute(XName.Get("node", Tools)) == "remove"))
                .ToList();
            var needs = new List<(string Name, string Fix)>
            {
                ("android.permission.INTERNET", "Set Player > Internet Access to Require, and untick Force Remove Internet Permission under Meta Quest Support."),
            };
            // Another maker's headset has permissions of its own.
            if (named.Any(entry => entry.Name.Contains("oculus")))
                needs.AddRange(new[] { ("com.oculus.permission.EYE_TRACKING", EyeFix), ("oculus.software.eye_tracking", EyeFix) });
            if (usesLsl)
                needs.AddRange(new[] { "ACCESS_NETWORK_STATE", "CHANGE_WIFI_MULTICAST_STATE" }
                    .Select(name => ("android.permission." + name, "LSL needs it: add it to Assets/Plugins/Android/AndroidManifest.xml.")));
            return needs.Where(need => !named.Contains((need.Name, false)) || named.Contains((need.Name, true)))
                .Select(need => $"{need.Name} is missing from the Android manifest. {need.Fix}");
        }
    }
}
