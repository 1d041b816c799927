using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using GazeServer.Lsl;

/// <summary>The repository's folders, and other programs.</summary>
static class Tools
{
    public static readonly string Sources = Path.GetFullPath(Path.Combine(ThisFile(), "../.."));
    public static readonly string Package = Path.GetFullPath(Path.Combine(Sources, "../.."));
    public static readonly string Repository = Path.GetDirectoryName(Package);
    static readonly string LslConfig = Path.Combine(Repository, "tests", "lsl_loopback.cfg");
    static IntPtr liblsl;

    public static bool Has(string program) =>
        Environment.GetEnvironmentVariable("PATH").Split(Path.PathSeparator).Any(folder => File.Exists(Path.Combine(folder, program)));

    public static Process Start(params string[] command) => Process.Start(new ProcessStartInfo(command[0], command[1..])
    {
        RedirectStandardOutput = true, RedirectStandardError = true,
        Environment = { ["LSLAPICFG"] = LslConfig, ["OPENBLAS_NUM_THREADS"] = "1", ["PYTHONUNBUFFERED"] = "1", ["PYTHONUTF8"] = "1" },
    });

    public static string Run(params string[] command)
    {
        using Process process = Start(command);
        Task<string> output = process.StandardOutput.ReadToEndAsync(), errors = process.StandardError.ReadToEndAsync();
        if (!process.WaitForExit(5 * Patience)) process.Kill(entireProcessTree: true);
        process.WaitForExit();
        return process.ExitCode == 0 ? output.Result : throw new InvalidOperationException($"{string.Join(' ', command)} failed:\n{output.Result}{errors.Result}");
    }

    public static string Reference(params string[] arguments) => Run(["python", Path.Combine(Sources, "reference.py"), .. arguments]);

    /// <summary>On pylsl's copy of liblsl, which is told to stay on loopback before its first use.</summary>
    public static LslTransport Lsl()
    {
        if (liblsl != IntPtr.Zero) return new LslTransport();
        That(File.Exists(LslConfig));
        IntPtr library = NativeLibrary.Load(Reference("liblsl").Trim());
        Marshal.GetDelegateForFunctionPointer<SetConfig>(NativeLibrary.GetExport(library, "lsl_set_config_filename"))(LslConfig);
        liblsl = library;
        NativeLibrary.SetDllImportResolver(typeof(LslTransport).Assembly, (_, _, _) => liblsl);
        return new LslTransport();
    }

    delegate void SetConfig(string path);

    static string ThisFile([CallerFilePath] string path = null) => path;
}

sealed class TemporaryFolder : IDisposable
{
    public string Path { get; } = Directory.CreateTempSubdirectory("gazeserver-").FullName;

    public void Dispose() => Directory.Delete(Path, recursive: true);
}
