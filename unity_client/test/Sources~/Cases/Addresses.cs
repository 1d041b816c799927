using System.Net;

static class Addresses
{
    /// <summary>A reply made with python-zeroconf, for a server named "Lab PC" on port 5590.</summary>
    public static readonly byte[] ZeroconfReply = Convert.FromHexString(
        "0001840000010001000000030b5f67617a65736572766572045f746370056c6f63616c00000c0001c00c000c0001000011940009064c6162205043c0" +
        "0cc0340021000100000078000b0000000015d6027063c01dc03400100001000011940000c04f000100010000007800040a4d0001");

    [Test]
    public static void AreReadAsPeopleTypeThem()
    {
        foreach (string typed in new[] { "192.168.1.20", " tcp://192.168.1.20/ ", "192,168,1,20", "192.168.001.020" })
            Equal((IPAddress.Parse("192.168.1.20"), (int?)null), (ServerAddress.Parse(typed).Ip, ServerAddress.Parse(typed).Port));
        foreach (string typed in new[] { null, "", "LocalHost", ":6000" }) Equal(IPAddress.Loopback, ServerAddress.Parse(typed).Ip);
        Equal((IPAddress.IPv6Loopback, (int?)6000), (ServerAddress.Parse("[::1]:6000").Ip, ServerAddress.Parse("[::1]:6000").Port));
        Equal(("Zoë's PC", null), (ServerAddress.Parse("Zoë's PC").Host, ServerAddress.Parse("Zoë's PC").Ip));
    }

    [Test]
    public static void AMistypedOneIsRefusedWithItsCause()
    {
        That(Throws<FormatException>(() => new ZmqTransport("192.168.1")).Contains("four numbers"));
        That(Throws<FormatException>(() => new ZmqTransport("192.168.1.256")).Contains("four numbers"));
        That(Throws<FormatException>(() => new ZmqTransport("192.168.1.20:70000")).Contains("not a port"));
        That(Throws<FormatException>(() => new ZmqTransport("[:51]:5590")).Contains("not an IPv6 address"));
        That(Throws<FormatException>(() => new ZmqTransport("http://192.168.1.20:5591")).Contains("not an address"));
    }

    [Test] public static void AnAnnouncementIsRead() => Equal(("Lab PC", 5590), Mdns.Servers(ZeroconfReply).Single());
}
