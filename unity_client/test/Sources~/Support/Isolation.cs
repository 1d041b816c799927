using System.Net.NetworkInformation;

/// <summary>Runs a method in a network namespace of its own, where pairing, multicast and packet loss reach nothing else.</summary>
static class Isolation
{
    public const string Flag = "--isolated", Address = "10.77.0.1";

    public static string Run(Action method)
    {
        if (!new[] { "unshare", "ip", "nft" }.All(Tools.Has)) throw new SkipException("needs Linux with unshare, ip and nft");
        string[] unshare = Environment.IsPrivilegedProcess ? ["unshare", "--net"] : ["unshare", "--net", "--map-root-user"];
        try
        {
            Tools.Run([.. unshare, "true"]);
        }
        catch (InvalidOperationException)
        {
            throw new SkipException("this machine does not allow network namespaces");
        }
        return Tools.Run([.. unshare, Environment.ProcessPath, typeof(Isolation).Assembly.Location, Flag, method.Method.DeclaringType.Name, method.Method.Name]);
    }

    public static int RunHere(string type, string method)
    {
        That(NetworkInterface.GetAllNetworkInterfaces().All(adapter => adapter.GetIPProperties().UnicastAddresses.Count == 0), "this is not a new namespace");
        foreach (string step in new[] { "link set lo up", "link add eth0 type veth peer name end", $"addr add {Address}/24 dev eth0", "link set end up", "link set eth0 up" })
            Tools.Run(["ip", .. step.Split(' ')]);
        Type.GetType(type).GetMethod(method).CreateDelegate<Action>()();
        return 0;
    }

    /// <summary>Loses, silently, every packet that matches an nftables expression.</summary>
    public static void Drop(string match) => Tools.Run("nft", $"table ip loss {{ chain in {{ type filter hook input priority 0; {match} drop; }}; }}");

    public static void Mend() => Tools.Run("nft", "delete table ip loss");
}
