using System.Runtime.InteropServices;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

/// <summary>Compiles the package as Unity would with these packages installed, by its own assembly definitions.</summary>
sealed class UnityProject
{
    public static readonly MetadataReference Standard = MetadataReference.CreateFromFile(
        Path.Combine(RuntimeEnvironment.GetRuntimeDirectory(), "../../../packs/NETStandard.Library.Ref/2.1.0/ref/netstandard2.1/netstandard.dll"));

    public static readonly MetadataReference Core = MetadataReference.CreateFromFile(typeof(GazeClient).Assembly.Location);

    static readonly Dictionary<string, string> AssemblyOf = new()
    {
        ["com.unity.inputsystem"] = "Unity.InputSystem",
        ["com.unity.xr.openxr"] = "Unity.XR.OpenXR",
        ["com.unity.xr.interaction.toolkit"] = "Unity.XR.Interaction.Toolkit",
        ["com.meta.xr.sdk.core"] = "Oculus.VR",
        ["com.microsoft.mixedreality.openxr"] = "Microsoft.MixedReality.OpenXR",
        ["com.microsoft.mixedreality.toolkit.foundation"] = "Microsoft.MixedReality.Toolkit",
    };

    readonly string[] defines;
    readonly Dictionary<string, Version> packages;
    readonly List<MetadataReference> everywhere = [Standard];
    readonly Dictionary<string, MetadataReference> assemblies = new()
    {
        ["GazeServer.Core"] = Core,
        ["GazeServer.Lsl"] = MetadataReference.CreateFromFile(typeof(GazeServer.Lsl.LslTransport).Assembly.Location),
    };

    /// <param name="installed">Each as name@version.</param>
    public UnityProject(string defined, params string[] installed)
    {
        defines = defined.Split(' ');
        packages = installed.Select(package => package.Split('@')).ToDictionary(parts => parts[0], parts => Version.Parse(parts[1]));
        everywhere.Add(Declare("UnityEngine"));
        if (defines.Contains("UNITY_EDITOR")) everywhere.Add(Declare("UnityEditor"));
        if (defines.Contains("ENABLE_WINMD_SUPPORT")) everywhere.Add(Declare("Windows"));
        if (defines.Contains("GAZESERVER_EXTENDED_EYE_TRACKING")) everywhere.Add(Declare("Microsoft.MixedReality.EyeTracking"));
        assemblies["UnityEngine.UI"] = Declare("UnityEngine.UI");
        foreach (var (package, version) in packages) assemblies[AssemblyOf[package]] = Declare(AssemblyOf[package], $"VERSION_{version.Major}");

        Runtime = ByDefinition("Runtime/Unity/GazeServer.Unity.asmdef");
        if (defines.Contains("UNITY_EDITOR")) ByDefinition("Editor/GazeServer.Editor.asmdef");
        Compile("Assembly-CSharp", Scripts("Samples~"), defines, [.. everywhere, .. assemblies.Values]);
    }

    public Compilation Runtime { get; }

    public bool Has(string type) => Runtime.GetTypeByMetadataName("GazeServer." + type) != null;

    /// <summary>Warnings count as errors, but for the two that say a declaration has no body.</summary>
    public static Compilation Compile(string name, IEnumerable<string> files, IEnumerable<string> symbols, IEnumerable<MetadataReference> references,
        OutputKind kind = OutputKind.DynamicallyLinkedLibrary)
    {
        var language = new CSharpParseOptions(LanguageVersion.CSharp9, preprocessorSymbols: symbols);
        var compilation = CSharpCompilation.Create(name, files.Select(file => CSharpSyntaxTree.ParseText(File.ReadAllText(file), language, file)), references, new(kind));
        string[] faults = [.. compilation.GetDiagnostics()
            .Where(fault => fault.Severity >= DiagnosticSeverity.Warning && fault.Id is not ("CS0626" or "CS0824")).Select(fault => $"\n{fault}")];
        That(faults.Length == 0, string.Concat(faults));
        return compilation;
    }

    static string[] Scripts(string folder) => Directory.GetFiles(Path.Combine(Tools.Package, folder), "*.cs", SearchOption.AllDirectories);

    MetadataReference Declare(string name, params string[] more) =>
        Compile(name, [Path.Combine(Tools.Sources, "Declarations", name + ".cs")], [.. defines, .. more], [.. everywhere, .. assemblies.Values]).ToMetadataReference();

    Compilation ByDefinition(string path)
    {
        JsonNode definition = JsonNode.Parse(File.ReadAllText(Path.Combine(Tools.Package, path)));
        IEnumerable<string> byVersion =
            from rule in definition["versionDefines"].AsArray()
            where packages.TryGetValue((string)rule["name"], out Version version) && ((string)rule["expression"] == "" || version >= Version.Parse((string)rule["expression"]))
            select (string)rule["define"];
        // Unity leaves out a reference to an assembly that is not installed.
        IEnumerable<MetadataReference> references = definition["references"].AsArray().Select(name => assemblies.GetValueOrDefault((string)name)).OfType<MetadataReference>();
        Compilation compilation = Compile((string)definition["name"], Scripts(Path.GetDirectoryName(path)), [.. defines, .. byVersion], [.. everywhere, .. references]);
        assemblies[compilation.AssemblyName] = compilation.ToMetadataReference();
        return compilation;
    }
}
