using System;
#if UNITY_ANDROID && !UNITY_EDITOR
using UnityEngine;
using UnityEngine.Android;
#endif

namespace GazeServer
{
    /// <summary>What a Quest needs at run time. Elsewhere it does nothing.</summary>
    internal static class AndroidSupport
    {
#if UNITY_ANDROID && !UNITY_EDITOR
        const string EyeTracking = "com.oculus.permission.EYE_TRACKING";

        public static bool HasEyePermission => Permission.HasUserAuthorizedPermission(EyeTracking);

        public static void AskForEyePermission()
        {
            if (!HasEyePermission) Permission.RequestUserPermission(EyeTracking);
        }

        /// <summary>Without the lock Android drops the multicast by which LSL streams are found.</summary>
        public static IDisposable HoldMulticastLock()
        {
            try
            {
                return new MulticastLock();
            }
            catch (AndroidJavaException error)
            {
                Debug.LogError("Gaze Server: LSL needs android.permission.CHANGE_WIFI_MULTICAST_STATE in the manifest. " + error.Message);
                return null;
            }
        }

        sealed class MulticastLock : IDisposable
        {
            readonly AndroidJavaObject held;

            public MulticastLock()
            {
                using var player = new AndroidJavaClass("com.unity3d.player.UnityPlayer");
                using var activity = player.GetStatic<AndroidJavaObject>("currentActivity");
                using var wifi = activity.Call<AndroidJavaObject>("getSystemService", "wifi");
                held = wifi.Call<AndroidJavaObject>("createMulticastLock", "gazeserver");
                held.Call("acquire");
            }

            public void Dispose()
            {
                held.Call("release");
                held.Dispose();
            }
        }
#else
        public static bool HasEyePermission => true;
        public static void AskForEyePermission() { }
        public static IDisposable HoldMulticastLock() => null;
#endif
    }
}
