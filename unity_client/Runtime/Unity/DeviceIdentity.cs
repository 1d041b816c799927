using System;
using System.Text.RegularExpressions;
using UnityEngine;

namespace GazeServer
{
    internal static class DeviceIdentity
    {
        const string Key = "gazeserver.v1.device";

        /// <summary>Such as "oculus-quest-3fa94c1e": the model for the operator, and enough of the hardware's id to tell two apart.</summary>
        public static string Id()
        {
            string hardware = SystemInfo.deviceUniqueIdentifier;
            if (hardware == SystemInfo.unsupportedIdentifier || hardware.Length < 8)
            {
                hardware = PlayerPrefs.GetString(Key, Guid.NewGuid().ToString("N"));
                PlayerPrefs.SetString(Key, hardware);
            }
            string model = Application.isEditor ? "editor" : Regex.Replace(SystemInfo.deviceModel.ToLowerInvariant(), "[^a-z0-9]+", "-");
            return model.Substring(0, Math.Min(model.Length, 24)).Trim('-') + "-" + hardware.Substring(hardware.Length - 8);
        }
    }
}
