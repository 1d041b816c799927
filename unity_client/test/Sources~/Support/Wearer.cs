/// <summary>Uses a headset in real time, on a thread: 90 samples a second, and a click every half second.</summary>
sealed class Wearer : IDisposable
{
    readonly Thread thread;
    volatile bool done;

    public Wearer(Headset headset)
    {
        thread = new Thread(() =>
        {
            for (int frame = 1; !done; frame++, Thread.Sleep(11))
            {
                headset.Client.SendGaze(headset.Glance(headset.Client.Now));
                if (frame % 45 == 0) Clicks = headset.Client.ReportClick(headset.NextClick()) + 1;
            }
        });
        thread.Start();
    }

    public long Clicks { get; private set; }

    /// <summary>Seconds until the server has answered a sample that was captured after this call.</summary>
    public static double UntilFresh(Headset headset)
    {
        double from = headset.Client.Now;
        headset.Until(() => headset.Reply.T >= from);
        return headset.Client.Now - from;
    }

    public void Dispose()
    {
        done = true;
        thread.Join();
    }
}
