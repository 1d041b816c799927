/// <summary>The real server, reached by an address that is not loopback, in a network namespace.</summary>
static class Network
{
    [Test(Isolated = true)]
    public static void IsFoundByNamePairedRememberedAndRevoked()
    {
        using var server = new Server("--lan", "--name", "Zoë's PC");
        using var keys = new TemporaryFolder();
        Headset Connect(string address) => new(address, adjust: options => (options.DeviceId, options.KeyFolder) = ("quest", keys.Path));
        Eventually(() => ServerFinder.FindAll(TimeSpan.FromSeconds(0.5)).Any(found => found.Name == "Zoë's PC" && $"{found.EndPoint}" == $"{Isolation.Address}:{server.Port}"));

        using (Headset first = Connect("zoë's pc").UntilState(ConnectionState.NeedsPairingCode))
        {
            first.Client.Pair(server.PairingCode == "000000" ? "000001" : "000000");
            first.Until(() => first.Problems.Count > 0);
            Equal(("wrong_code", ConnectionState.NeedsPairingCode), (first.Problems.Single().Code, first.Client.Status.State));
            first.Client.Pair(server.PairingCode);
            first.UntilState().Look(1);
        }

        using Headset again = Connect($"{Isolation.Address}:{server.Port}").UntilState();
        Tools.Run("python", "-m", "gazeserver", "devices", "--revoke", "quest", "--state-dir", server.StateFolder);
        again.UntilState(ConnectionState.NeedsPairingCode).Client.Pair(server.PairingCode);
        again.UntilState().Look(1);

        using Headset lost = Connect("No such PC");
        lost.Until(() => lost.Client.Status.Detail.StartsWith("No server named"));
    }

    [Test(Isolated = true)]
    public static void NoClickIsLostOrDoubledByAStallLostRepliesOrLoss()
    {
        using var server = new Server();
        using Headset headset = new Headset(server.Address, realTime: true).UntilState();
        var wearer = new Wearer(headset);
        using (wearer)
        {
            headset.Until(() => headset.Client.Calibration != null);
            foreach (string lost in new[] { "meta l4proto tcp", $"tcp sport {server.Port}", "numgen random mod 100 < 10" })
            {
                Isolation.Drop(lost);
                for (double until = headset.Client.Now + 2; headset.Client.Now < until; Thread.Sleep(10))
                {
                    GazeReading reading = headset.Client.Read();
                    That(reading.Source != ReadingSource.None && (lost.StartsWith("numgen") || headset.Client.Now < until - 0.5 || reading.Pointing == PointingState.ServerSilent));
                }
                Isolation.Mend();
                Wearer.UntilFresh(headset);
                int answered = headset.Outcomes.Count + headset.Client.PendingClicks;
                headset.Until(() => headset.Outcomes.Count > answered);
            }
        }
        headset.Until(() => headset.Outcomes.Count >= wearer.Clicks);
        That(headset.Outcomes.Select(outcome => (int)outcome.Id).Order().SequenceEqual(Enumerable.Range(0, (int)wearer.Clicks)));
        headset.Until(() => headset.Client.Calibration?.Clicks == headset.Outcomes.Count(outcome => outcome.Used));
    }

    [Test(Isolated = true)]
    public static void AnLslServerIsKilledAndFoundAgain()
    {
        using var server = new Server("--lsl");
        using Headset headset = new Headset(Tools.Lsl(), realTime: true).UntilState();
        using var wearer = new Wearer(headset);
        Wearer.UntilFresh(headset);
        server.Kill();
        Equal(PointingState.ServerSilent, headset.UntilState(ConnectionState.Connecting).Client.Read().Pointing);
        server.Start();
        Wearer.UntilFresh(headset.UntilState());
        headset.Until(() => headset.Client.PendingClicks == 0);
    }
}
