using System.Diagnostics;

static class Benchmark
{
    const int Turns = 4, Samples = 300, WarmUp = 30, Stalls = 6;

    public static int Run()
    {
        Console.WriteLine($"Round trip at 90 Hz on one server, {Turns * Samples} samples each, in turns. Milliseconds.");
        Console.WriteLine("          C# median   p99   Python median   p99   ratio of medians");
        using (var server = new Server("--lsl"))
        {
            Compare("ZeroMQ", new ZmqTransport(server.Address), server.Address);
            Compare("LSL", Tools.Lsl(), "lsl");
        }
        try
        {
            Console.Write(Isolation.Run(Recovery));
        }
        catch (SkipException skip)
        {
            Console.WriteLine($"Recovery was not measured: {skip.Message}");
        }
        return 0;
    }

    public static void Recovery()
    {
        using var server = new Server();
        using Headset headset = new Headset(server.Address, realTime: true).UntilState();
        using var wearer = new Wearer(headset);
        foreach (int stallMs in new[] { 2000, 700, 300 })
        {
            List<double> freshMs = [];
            for (int stall = 0; stall < Stalls; stall++)
            {
                Thread.Sleep(500);
                Isolation.Drop("meta l4proto tcp");
                Thread.Sleep(stallMs + 17 * stall);
                Isolation.Mend();
                freshMs.Add(1e3 * Wearer.UntilFresh(headset));
            }
            Console.WriteLine($"Fresh gaze after {stallMs} ms of total packet loss: median {Quantile(freshMs, 0.5):0} ms, worst of {Stalls} {freshMs.Max():0} ms");
        }
    }

    static void Compare(string name, ITransport transport, string pythonAddress)
    {
        List<double> ours = [], python = [];
        for (int turn = 0; turn < Turns; turn++)
        {
            ours.AddRange(RoundTripsMs(transport).Skip(WarmUp));
            python.AddRange(Tools.Reference("time", pythonAddress, $"{WarmUp + Samples}").Split('\n', StringSplitOptions.RemoveEmptyEntries).Skip(WarmUp).Select(double.Parse));
        }
        Console.WriteLine($"{name,-8}{Quantile(ours, 0.5),11:0.000}{Quantile(ours, 0.99),6:0.00}{Quantile(python, 0.5),16:0.000}{Quantile(python, 0.99),6:0.00}{Quantile(ours, 0.5) / Quantile(python, 0.5),19:0.00}");
    }

    static IEnumerable<double> RoundTripsMs(ITransport transport)
    {
        using Headset headset = new Headset(transport).UntilState();
        for (int seq = 0; seq < WarmUp + Samples; seq++)
        {
            Thread.Sleep(11);
            long began = Stopwatch.GetTimestamp();
            headset.Ask(Headset.Sample(seq / 90.0, 0.02 * (seq * 7 % 5)));
            yield return Stopwatch.GetElapsedTime(began).TotalMilliseconds;
        }
    }

    static double Quantile(List<double> values, double share) => values.Order().ElementAt((int)(share * values.Count));
}
