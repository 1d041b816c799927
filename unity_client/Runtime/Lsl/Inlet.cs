using System;
using System.Runtime.InteropServices;
using static GazeServer.Lsl.Native;

namespace GazeServer.Lsl
{
    /// <summary>One of the server's two streams. No call waits for long, so shutdown cannot hang.</summary>
    internal sealed class Inlet : IDisposable
    {
        const double PullS = 0.05, OpenS = 1, ForgetAfterS = 3;
        const int Buffer = 10, MaxMarkerBytes = 256 * 1024;
        IntPtr resolver, handle;
        byte[] text = new byte[1024];

        /// <summary>Starts looking for the stream.</summary>
        public Inlet(string name) => resolver = lsl_create_continuous_resolver_byprop(Utf8("source_id"), Utf8(name), ForgetAfterS);

        /// <summary>The server has gone, or the stream is not what the protocol describes.</summary>
        public bool Lost { get; private set; }

        public bool TryOpen()
        {
            if (handle != IntPtr.Zero) return true;
            if (resolver == IntPtr.Zero) throw new LinkException("liblsl could not search for the server. Check the app's network permissions.");
            if (lsl_resolver_results(resolver, out IntPtr info, 1) < 1) return false;
            // liblsl's own recovery stays off: it is slow, and would hide that the server has restarted.
            handle = lsl_create_inlet(info, Buffer, 0, 0);
            lsl_destroy_streaminfo(info);
            if (handle == IntPtr.Zero) return false;
            StopLooking();
            lsl_open_stream(handle, OpenS, out int error);
            Lost = error != 0;
            return true;
        }

        public bool TryPull(double[] row)
        {
            double stamp = lsl_pull_sample_d(handle, row, row.Length, PullS, out int error);
            Lost |= error != 0;
            return error == 0 && stamp != 0;
        }

        /// <summary>The marker holds until the next call. One over the size limit comes out empty.</summary>
        public bool TryPull(out ReadOnlySpan<byte> marker)
        {
            double stamp = lsl_pull_sample_buf(handle, out IntPtr start, out uint length, 1, PullS, out int error);
            Lost |= error != 0;
            marker = default;
            if (error != 0) return false;
            if (length is > 0 and <= MaxMarkerBytes)
            {
                if (length > text.Length) text = new byte[2 * length];
                Marshal.Copy(start, text, 0, (int)length);
                marker = text.AsSpan(0, (int)length);
            }
            // liblsl allocates a string even when the wait timed out.
            lsl_destroy_string(start);
            return stamp != 0;
        }

        public void Dispose()
        {
            StopLooking();
            if (handle != IntPtr.Zero) lsl_destroy_inlet(handle);
        }

        void StopLooking()
        {
            if (resolver != IntPtr.Zero) lsl_destroy_continuous_resolver(resolver);
            resolver = IntPtr.Zero;
        }
    }
}
