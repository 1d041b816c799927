#if !GAZESERVER_NO_BUILD_CHECK
using System.Collections.Generic;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEditor.Build;
using UnityEditor.Build.Reporting;
using UnityEngine;

namespace GazeServer.Editor
{
    /// <summary>Stops a build that would run and give no gaze, or never reach the server, and says what is missing.</summary>
    internal sealed class BuildCheck : IPreprocessBuildWithReport
#if UNITY_ANDROID
        , UnityEditor.Android.IPostGenerateGradleAndroidProject
#endif
    {
        // Last, since the XR plugins set capabilities and edit the manifest in these same steps.
        public int callbackOrder => 1_000_000;

        public void OnPreprocessBuild(BuildReport report) => Require(Problems(report.summary.platformGroup));

#if UNITY_ANDROID
        public void OnPostGenerateGradleAndroidProject(string path)
        {
            // Gradle's output from an earlier build may still hold what has since been removed.
            IEnumerable<string> manifests = Directory.GetFiles(path, "AndroidManifest.xml", SearchOption.AllDirectories)
                .Where(file => !file.Substring(path.Length).Split('/', '\\').Contains("build"));
            Require(SetupRules.Quest(manifests.Select(File.ReadAllText), Settings().Any(settings => settings.transport == TransportKind.Lsl)));
        }
#endif

        [MenuItem("Tools/Gaze Server/Check Set-up")]
        static void CheckNow()
        {
            BuildTargetGroup platform = BuildPipeline.GetBuildTargetGroup(EditorUserBuildSettings.activeBuildTarget);
            List<string> problems = Problems(platform).ToList();
            foreach (string problem in problems) Debug.LogError("Gaze Server: " + problem);
            if (problems.Count == 0) Debug.Log($"Gaze Server: nothing is missing for {platform}. An Android manifest is checked during the build.");
        }

        static IEnumerable<GazeServerSettings> Settings() => AssetDatabase.FindAssets("t:" + nameof(GazeServerSettings))
            .Select(guid => AssetDatabase.LoadAssetAtPath<GazeServerSettings>(AssetDatabase.GUIDToAssetPath(guid)));

        static IEnumerable<string> Problems(BuildTargetGroup platform)
        {
            if (platform != BuildTargetGroup.WSA && platform != BuildTargetGroup.Android) return Enumerable.Empty<string>();
            bool hasOpenXR = false, hasProfile = false;
            bool hasOtherSource = Settings().Any(settings => settings.source is GazeSourceKind.Custom or GazeSourceKind.Mouse);
#if GAZESERVER_OPENXR
            var openXR = UnityEngine.XR.OpenXR.OpenXRSettings.GetSettingsForBuildTargetGroup(platform);
            var profile = openXR != null ? openXR.GetFeature<UnityEngine.XR.OpenXR.Features.Interactions.EyeGazeInteraction>() : null;
            (hasOpenXR, hasProfile) = (true, profile != null && profile.enabled);
#endif
#if GAZESERVER_META
            hasOtherSource |= platform == BuildTargetGroup.Android;
#endif
#if GAZESERVER_EXTENDED_EYE_TRACKING
            hasOtherSource |= platform == BuildTargetGroup.WSA;
#else
            if (platform == BuildTargetGroup.WSA && AssetDatabase.FindAssets("Microsoft.MixedReality.EyeTracking").Length > 0)
                Debug.LogWarning("Gaze Server: Extended Eye Tracking is installed but unused. Add the scripting define GAZESERVER_EXTENDED_EYE_TRACKING for 90 Hz.");
#endif
            IEnumerable<string> problems = SetupRules.EyeGaze(hasOpenXR, hasProfile, hasOtherSource);
            return platform == BuildTargetGroup.Android ? problems : problems.Concat(SetupRules.HoloLens(
                PlayerSettings.WSA.GetCapability(PlayerSettings.WSACapability.GazeInput),
                PlayerSettings.WSA.GetCapability(PlayerSettings.WSACapability.PrivateNetworkClientServer)));
        }

        static void Require(IEnumerable<string> problems)
        {
            string listed = string.Concat(problems.Select(problem => "\n- " + problem));
            if (listed != "") throw new BuildFailedException($"Gaze Server:{listed}\nTo build regardless, add the scripting define GAZESERVER_NO_BUILD_CHECK.");
        }
    }
}
#endif
