using System;
using System.Collections.Generic;
using System.IO;
using System.Security.Cryptography;
using System.Text;

namespace GazeServer
{
    /// <summary>The device's key for each server, one small file apiece.</summary>
    internal sealed class Pairing
    {
        const string Format = "gazeserver-key 1";
        readonly Dictionary<string, string> keys = new Dictionary<string, string>();
        readonly string folder;

        public Pairing(string folder) => this.folder = folder;

        public static string Mac(string key, string nonce, string deviceId)
        {
            using var hmac = new HMACSHA256(Encoding.UTF8.GetBytes(key));
            return Hex(hmac.ComputeHash(Encoding.UTF8.GetBytes(nonce + deviceId)));
        }

        /// <summary>Null if there is none that can be read.</summary>
        public string Key(string serverId)
        {
            if (keys.TryGetValue(serverId, out string key) || folder == null) return key;
            try
            {
                string[] lines = File.ReadAllLines(PathOf(serverId));
                return lines.Length == 2 && lines[0] == Format ? lines[1] : null;
            }
            catch (Exception error) when (error is IOException or UnauthorizedAccessException)
            {
                return null;
            }
        }

        public void Remember(string serverId, string key)
        {
            keys[serverId] = key;
            if (folder == null) return;
            Directory.CreateDirectory(folder);
            File.WriteAllLines(PathOf(serverId), new[] { Format, key });
        }

        /// <summary>The file stays: anyone can claim a server's id, and must not be able to erase its key.</summary>
        public void SetAside(string serverId) => keys[serverId] = null;

        // The id comes from the network, so it is hashed and never used as a name.
        string PathOf(string serverId)
        {
            using var sha = SHA256.Create();
            return Path.Combine(folder, Hex(sha.ComputeHash(Encoding.UTF8.GetBytes(serverId))).Substring(0, 32) + ".key");
        }

        static string Hex(byte[] bytes) => BitConverter.ToString(bytes).Replace("-", "").ToLowerInvariant();
    }
}
