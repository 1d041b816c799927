using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using System.IO;
using System.Text;

namespace GazeServer
{
    /// <summary>The one question that finds servers (RFC 6762, 5.1), and the reading of its answers.</summary>
    internal static class Mdns
    {
        const string Service = "_gazeserver._tcp.local";
        const int HeaderBytes = 12, PointerRecord = 12, ServiceRecord = 33, Internet = 1, MaxNameSteps = 128;

        public static byte[] Query(ushort id)
        {
            var query = new List<byte> { (byte)(id >> 8), (byte)id, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0 };
            foreach (string label in Service.Split('.'))
            {
                query.Add((byte)label.Length);
                query.AddRange(Encoding.ASCII.GetBytes(label));
            }
            query.AddRange(new byte[] { 0, 0, PointerRecord, 0, Internet });
            return query.ToArray();
        }

        /// <summary>The servers in a reply. A malformed one throws <see cref="InvalidDataException"/>.</summary>
        public static List<(string Name, int Port)> Servers(ReadOnlySpan<byte> reply)
        {
            var servers = new List<(string, int)>();
            int at = HeaderBytes;
            for (int questions = Word(reply, 4); questions > 0; questions--)
            {
                Name(reply, ref at);
                at += 4;
            }
            for (int records = Word(reply, 6) + Word(reply, 8) + Word(reply, 10); records > 0; records--)
            {
                // After the name: type, class, four bytes of lifetime, length. A service's data: priority, weight, port.
                string name = Name(reply, ref at);
                if (Word(reply, at) == ServiceRecord && name.EndsWith("." + Service, StringComparison.OrdinalIgnoreCase))
                    servers.Add((name.Substring(0, name.Length - Service.Length - 1), Word(reply, at + 14)));
                at += 10 + Word(reply, at + 8);
            }
            return servers;
        }

        static string Name(ReadOnlySpan<byte> reply, ref int at)
        {
            var labels = new List<string>();
            int next = at;
            bool jumped = false;
            for (int steps = 0; steps < MaxNameSteps; steps++)
            {
                int length = Slice(reply, next, 1)[0];
                bool isPointer = length >= 0xc0;
                if (!jumped) at = next + (isPointer ? 2 : 1 + length);
                if (length == 0) return string.Join(".", labels);
                if (!isPointer) labels.Add(Encoding.UTF8.GetString(Slice(reply, next + 1, length)));
                next = isPointer ? Word(reply, next) & 0x3fff : next + 1 + length;
                jumped |= isPointer;
            }
            throw new InvalidDataException("a name loops");
        }

        static int Word(ReadOnlySpan<byte> reply, int at) => BinaryPrimitives.ReadUInt16BigEndian(Slice(reply, at, 2));

        static ReadOnlySpan<byte> Slice(ReadOnlySpan<byte> reply, int at, int count) =>
            at + count <= reply.Length ? reply.Slice(at, count) : throw new InvalidDataException("the reply is cut short");
    }
}
