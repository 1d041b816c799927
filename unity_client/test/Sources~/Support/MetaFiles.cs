using System.Security.Cryptography;

/// <summary>Unity cannot add a .meta to a package from git, and ignores a file that has none.</summary>
static class MetaFiles
{
    /// <summary>All that Unity imports: now, or when a sample is copied into a project.</summary>
    public static IEnumerable<string> Assets() =>
        Directory.GetDirectories(Path.Combine(Tools.Package, "Samples~")).Append(Tools.Package).SelectMany(Visible);

    /// <summary>A new file's GUID follows from its path. Move a .meta with its file, and the GUID stays.</summary>
    public static int WriteMissing()
    {
        foreach (string path in Assets().Where(path => !File.Exists(path + ".meta")).ToList())
        {
            string name = Path.GetRelativePath(Tools.Package, path).Replace('\\', '/');
            string guid = Convert.ToHexString(MD5.HashData(Encoding.UTF8.GetBytes("org.gazeserver.client/" + name))).ToLowerInvariant();
            (string importer, string extra) = Directory.Exists(path) ? ("folderAsset: yes\nDefaultImporter", "") : Path.GetExtension(path) switch
            {
                ".cs" => ("MonoImporter", "  serializedVersion: 2\n  defaultReferences: []\n  executionOrder: 0\n  icon: {instanceID: 0}\n"),
                ".asmdef" => ("AssemblyDefinitionImporter", ""),
                ".prefab" => ("PrefabImporter", ""),
                ".asset" => ("NativeFormatImporter", "  mainObjectFileID: 11400000\n"),
                ".json" => ("PackageManifestImporter", ""),
                ".md" => ("TextScriptImporter", ""),
                _ => ("DefaultImporter", ""),
            };
            File.WriteAllText(path + ".meta",
                $"fileFormatVersion: 2\nguid: {guid}\n{importer}:\n  externalObjects: {{}}\n{extra}  userData:\n  assetBundleName:\n  assetBundleVariant:\n");
            Console.WriteLine(name + ".meta");
        }
        return 0;
    }

    static IEnumerable<string> Visible(string folder) => Directory.GetFileSystemEntries(folder)
        .Where(path => !Path.GetFileName(path).StartsWith('.') && !path.EndsWith('~') && !path.EndsWith(".meta") && path != Path.Combine(Tools.Package, "test", "out"))
        .SelectMany(path => Directory.Exists(path) ? Visible(path).Prepend(path) : [path]);
}
