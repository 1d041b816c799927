using System;
using System.Runtime.InteropServices;
using System.Text;

namespace GazeServer.Lsl
{
    /// <summary>The few functions of liblsl that are used. The library has LSL4Unity's name for it, so one copy serves both.</summary>
    internal static class Native
    {
        public const int Double64 = 2, Text = 3;
        const string Library = "lsl";
        const CallingConvention C = CallingConvention.Cdecl;

        // Marshalling a string would use the system's code page on Windows.
        public static byte[] Utf8(string text) => Encoding.UTF8.GetBytes(text + "\0");

        [DllImport(Library, CallingConvention = C)] public static extern double lsl_local_clock();
        [DllImport(Library, CallingConvention = C)] public static extern void lsl_destroy_string(IntPtr text);

        [DllImport(Library, CallingConvention = C)] public static extern IntPtr lsl_create_streaminfo(byte[] name, byte[] type, int channels, double rateHz, int format, byte[] sourceId);
        [DllImport(Library, CallingConvention = C)] public static extern void lsl_destroy_streaminfo(IntPtr info);
        [DllImport(Library, CallingConvention = C)] public static extern IntPtr lsl_get_desc(IntPtr info);
        [DllImport(Library, CallingConvention = C)] public static extern IntPtr lsl_append_child(IntPtr element, byte[] name);
        [DllImport(Library, CallingConvention = C)] public static extern IntPtr lsl_append_child_value(IntPtr element, byte[] name, byte[] value);

        [DllImport(Library, CallingConvention = C)] public static extern IntPtr lsl_create_outlet(IntPtr info, int chunkSize, int maxBuffered);
        [DllImport(Library, CallingConvention = C)] public static extern void lsl_destroy_outlet(IntPtr outlet);
        [DllImport(Library, CallingConvention = C)] public static extern int lsl_have_consumers(IntPtr outlet);
        [DllImport(Library, CallingConvention = C)] public static extern int lsl_push_sample_dtp(IntPtr outlet, double[] row, double stamp, int pushThrough);
        [DllImport(Library, CallingConvention = C)] public static extern int lsl_push_sample_buftp(IntPtr outlet, ref IntPtr text, ref uint length, double stamp, int pushThrough);

        [DllImport(Library, CallingConvention = C)] public static extern IntPtr lsl_create_continuous_resolver_byprop(byte[] property, byte[] value, double forgetAfterS);
        [DllImport(Library, CallingConvention = C)] public static extern int lsl_resolver_results(IntPtr resolver, out IntPtr info, uint capacity);
        [DllImport(Library, CallingConvention = C)] public static extern void lsl_destroy_continuous_resolver(IntPtr resolver);

        [DllImport(Library, CallingConvention = C)] public static extern IntPtr lsl_create_inlet(IntPtr info, int maxBuffered, int maxChunk, int recover);
        [DllImport(Library, CallingConvention = C)] public static extern void lsl_destroy_inlet(IntPtr inlet);
        [DllImport(Library, CallingConvention = C)] public static extern void lsl_open_stream(IntPtr inlet, double timeoutS, out int error);
        [DllImport(Library, CallingConvention = C)] public static extern double lsl_pull_sample_d(IntPtr inlet, [Out] double[] row, int channels, double timeoutS, out int error);
        [DllImport(Library, CallingConvention = C)] public static extern double lsl_pull_sample_buf(IntPtr inlet, out IntPtr text, out uint length, int channels, double timeoutS, out int error);
    }
}
