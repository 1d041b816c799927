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
    public static readonly TemporaryFolder Scratch = new();
    static readonly string LslConfig = ConfineLsl();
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
        Equal(0, setenv("LSLAPICFG", LslConfig, overwrite: 1));
        liblsl = NativeLibrary.Load(Reference("liblsl").Trim());
        NativeLibrary.SetDllImportResolver(typeof(LslTransport).Assembly, (_, _, _) => liblsl);
        return new LslTransport();
    }

    // liblsl multicasts unless told otherwise. The session id hides other programs' streams on loopback.
    static string ConfineLsl()
    {
        string path = Path.Combine(Scratch.Path, "lsl_api.cfg");
        File.WriteAllLines(path,
        [
            "[ports]", "IPv6 = disable", "PortRange = 128",
            "[multicast]", "ResolveScope = machine", "MachineAddresses = {127.0.0.1}", "AddressesOverride = {127.0.0.1}", "Interfaces = {127.0.0.1}", "ListenAddress = 127.0.0.1",
            "[lab]", "KnownPeers = {127.0.0.1}", $"SessionID = {Guid.NewGuid():N}",
            "[log]", "level = -3",
        ]);
        return path;
    }

    // .NET keeps an environment of its own, which native code does not see.
    [DllImport("libc")] static extern int setenv(string name, string value, int overwrite);

    static string ThisFile([CallerFilePath] string path = null) => path;
}

sealed class TemporaryFolder : IDisposable
{
    public string Path { get; } = Directory.CreateTempSubdirectory("gazeserver-").FullName;

    public void Dispose() => Directory.Delete(Path, recursive: true);
}
