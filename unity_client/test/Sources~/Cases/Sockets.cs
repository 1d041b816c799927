using System.Net;
using System.Net.Sockets;

/// <summary>The DEALER against raw bytes on a real socket.</summary>
static class Sockets
{
    public static TcpListener Listen()
    {
        var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        return listener;
    }

    static byte[] Frame(byte[] body) => body.Length < 256 ? [0, (byte)body.Length, .. body] : [2, .. BitConverter.GetBytes((long)body.Length).Reverse(), .. body];

    // On a slow machine the client's attempts overlap, and it closes all but one unused.
    static NetworkStream Accept(TcpListener listener)
    {
        while (true)
        {
            Eventually(listener.Pending);
            var stream = new NetworkStream(listener.AcceptSocket(), ownsSocket: true) { ReadTimeout = (int)Patience.TotalMilliseconds };
            if (stream.ReadAtLeast(new byte[ZmtpDecoder.Opening().Length], ZmtpDecoder.Opening().Length, throwOnEndOfStream: false) > 0) return stream;
            stream.Dispose();
        }
    }

    static byte[] ReadFrame(NetworkStream stream, int flags)
    {
        while (true)
        {
            int flagged = stream.ReadByte();
            var body = new byte[stream.ReadByte()];
            stream.ReadExactly(body);
            if (flagged == flags) return body;
        }
    }

    static NetworkStream Welcome(TcpListener listener, Headset headset)
    {
        NetworkStream stream = Accept(listener);
        foreach (byte one in ZmtpDecoder.Opening()) stream.WriteByte(one);
        Equal("hello", new Fields(ReadFrame(stream, 0)).Text("type"));
        stream.Write(Frame(Fixtures.Bytes("welcome")));
        headset.UntilState();
        return stream;
    }

    [Test]
    public static void AFrameCutShortIsDroppedAndTheClientReconnects()
    {
        using TcpListener listener = Listen();
        using var headset = new Headset($"{listener.LocalEndpoint}");
        byte[] frame = Frame(Fixtures.Bytes("calibration"));
        foreach (int kept in new[] { 1, 2, frame.Length / 2, frame.Length - 1 })
            using (NetworkStream stream = Welcome(listener, headset)) stream.Write(frame, 0, kept);
        Equal(null, headset.Client.Calibration);

        using NetworkStream whole = Welcome(listener, headset);
        whole.Write([.. Frame(Fixtures.Bytes("calibration")[..^3]), .. frame]);
        headset.Until(() => headset.Client.Calibration != null && headset.Problems.Count > 0);
        That(headset.Problems.Single().Message.Contains("cut short"));
    }

    [Test]
    public static void PingIsAnsweredWithItsContext()
    {
        using TcpListener listener = Listen();
        using var headset = new Headset($"{listener.LocalEndpoint}");
        using NetworkStream stream = Welcome(listener, headset);
        stream.Write([4, 10, .. "\u0004PING\0\0abc"u8]);
        Equal("\u0004PONGabc", Encoding.ASCII.GetString(ReadFrame(stream, 4)));
    }

    [Test]
    public static void TheLargestFrameArrivesAndALargerOneIsRefused()
    {
        byte[] Stream(int bytes) => [.. ZmtpDecoder.Opening(), .. Frame(new byte[bytes]), .. Frame([1])];
        Equal("command 28;message 262144;message 1;", Fuzzing.Frames(Stream(256 * 1024), 5000));
        That(Throws<InvalidDataException>(() => Fuzzing.Frames(Stream(256 * 1024 + 1), 5000)).Contains("limit"));
    }

    [Test]
    public static void TheWrongKindOfServerIsNamed()
    {
        (byte[] Answer, string Cause)[] cases =
        [
            ([.. "HTTP/1.1 400 Bad Request\r\n"u8], "does not speak ZeroMQ"),
            ([.. ZmtpDecoder.Opening()[..64], 4, 11, .. "\u0005ERROR\u0004busy"u8], "refused the connection: busy"),
        ];
        foreach (var (answer, cause) in cases)
        {
            using TcpListener listener = Listen();
            using var headset = new Headset($"{listener.LocalEndpoint}");
            string heard = "";
            headset.Client.StatusChanged += status => heard += status;
            using NetworkStream stream = Accept(listener);
            stream.Write(answer);
            headset.Until(() => heard.Contains(cause));
        }
    }

    [Test]
    public static void AServerThatStopsReadingIsLeft()
    {
        using TcpListener listener = Listen();
        listener.Server.ReceiveBufferSize = 4096;
        using var headset = new Headset($"{listener.LocalEndpoint}");
        using NetworkStream stream = Welcome(listener, headset);
        string heard = "";
        headset.Client.StatusChanged += status => heard += status;
        for (int note = 0; note < 500; note++) headset.Client.Annotate(new string('x', 2000));
        headset.Until(() => heard.Contains("stopped reading"));
    }
}
