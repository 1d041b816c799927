using System;
using System.Security.Cryptography;
using System.Text;
using System.Text.RegularExpressions;
using UnityEngine;

namespace GazeServer
{
    internal static class DeviceIdentity
    {
        const string Key = "gazeserver.v1.device";

        /// <summary>Such as "oculus-quest-3fa94c1e": the model for the operator, and a hash of the hardware's id to tell two apart.</summary>
        public static string Id()
        {
            string hardware = SystemInfo.deviceUniqueIdentifier;
            if (hardware == SystemInfo.unsupportedIdentifier || hardware.Length < 8)
            {
                hardware = PlayerPrefs.GetString(Key, Guid.NewGuid().ToString("N"));
                PlayerPrefs.SetString(Key, hardware);
            }
            string model = Application.isEditor ? "editor" : Regex.Replace(SystemInfo.deviceModel.ToLowerInvariant(), "[^a-z0-9]+", "-");
            // On UWP the id can be a list of components, of which headsets of one model may share any part.
            using var sha = SHA256.Create();
            uint hash = BitConverter.ToUInt32(sha.ComputeHash(Encoding.UTF8.GetBytes(hardware)), 0);
            return $"{model.Substring(0, Math.Min(model.Length, 24)).Trim('-')}-{hash:x8}";
        }
    }
}
