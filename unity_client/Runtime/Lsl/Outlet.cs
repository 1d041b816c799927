using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using static GazeServer.Lsl.Native;

namespace GazeServer.Lsl
{
    /// <summary>One of the headset's two streams, with the metadata that XDF readers expect.</summary>
    internal sealed class Outlet : IDisposable
    {
        // In hundreds of samples. Little gaze is kept for a stalled reader, since old gaze is useless.
        const int GazeBuffer = 1, MarkerBuffer = 100;
        readonly IntPtr handle;
        byte[] text = new byte[1024];

        Outlet(string name, string type, int format, int buffer, List<(string Label, string Type, string Unit)> channels)
        {
            // Rate 0, irregular, keeps XDF readers from smoothing the timestamps.
            IntPtr info = lsl_create_streaminfo(Utf8(name), Utf8(type), channels.Count, 0, format, Utf8(name));
            Describe(lsl_get_desc(info), "acquisition", ("manufacturer", "gazeserver"), ("protocol", "1"),
                ("coordinate_system", "Unity world: left-handed, y up, z forward, meters"));
            IntPtr listing = lsl_append_child(lsl_get_desc(info), Utf8("channels"));
            foreach (var channel in channels)
            {
                if (format == Text) Describe(listing, "channel", ("label", channel.Label), ("type", channel.Type));
                else Describe(listing, "channel", ("label", channel.Label), ("eye", "both"), ("type", channel.Type), ("unit", channel.Unit));
            }
            handle = lsl_create_outlet(info, 0, buffer);
            lsl_destroy_streaminfo(info);
            if (handle == IntPtr.Zero) throw new LinkException($"liblsl could not publish {name}. Check the app's network permissions.");
        }

        public bool IsRead => lsl_have_consumers(handle) != 0;

        public static Outlet Gaze(string name) => new Outlet(name, "Gaze", Double64, GazeBuffer,
            new[] { ("seq", "Counter", "count"), ("t", "DeviceTime", "seconds"), ("valid", "Confidence", "normalized") }
                .Concat(Axes("origin_", "Position", "meters")).Concat(Axes("dir_", "Direction", "normalized"))
                .Concat(Axes("head_p", "HeadPosition", "meters")).Concat(Axes("head_q", "HeadOrientation", "normalized", "xyzw")).ToList());

        public static Outlet Markers(string name) =>
            new Outlet(name, "Markers", Text, MarkerBuffer, new List<(string, string, string)> { ("message", "Marker", "") });

        public void Push(double[] row, double ageS) => Check(lsl_push_sample_dtp(handle, row, lsl_local_clock() - ageS, 1));

        public void Push(ReadOnlySpan<byte> marker)
        {
            if (marker.Length > text.Length) text = new byte[2 * marker.Length];
            marker.CopyTo(text);
            GCHandle pin = GCHandle.Alloc(text, GCHandleType.Pinned);
            (IntPtr start, uint length) = (pin.AddrOfPinnedObject(), (uint)marker.Length);
            int error = lsl_push_sample_buftp(handle, ref start, ref length, lsl_local_clock(), 1);
            pin.Free();
            Check(error);
        }

        public void Dispose() => lsl_destroy_outlet(handle);

        static IEnumerable<(string, string, string)> Axes(string prefix, string type, string unit, string axes = "xyz") =>
            axes.Select(axis => (prefix + axis, type + char.ToUpperInvariant(axis), unit));

        static void Describe(IntPtr parent, string name, params (string Key, string Value)[] facts)
        {
            IntPtr element = lsl_append_child(parent, Utf8(name));
            foreach (var fact in facts) lsl_append_child_value(element, Utf8(fact.Key), Utf8(fact.Value));
        }

        static void Check(int error)
        {
            if (error != 0) throw new LinkException($"liblsl refused a sample, with error {error}.");
        }
    }
}
