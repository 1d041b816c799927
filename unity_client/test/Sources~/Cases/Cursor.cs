/// <summary>The choice between the server's gaze, the client's own and the controller, in virtual time.</summary>
static class Cursor
{
    static readonly Calibration TwoDegreesRight = new(new Fields(new JsonToMsgPack().Convert(
        """{"reason":"click","clicks":1,"start_deg":-30,"step_deg":60,"size":2,"azimuth_deg":[2,2,2,2],"elevation_deg":[0,0,0,0],"error_radius_deg":[1,1,1,1]}"""u8)));

    /// <summary>It has sent a sample at 0° at time 0, which the server has answered at 2.1°.</summary>
    static GazeCursor Answered()
    {
        var cursor = new GazeCursor(new ClientOptions()) { Calibration = TwoDegreesRight };
        cursor.Take(Reply(cursor.Add(Headset.Sample(0, 0), 0), 0, 2.1));
        return cursor;
    }

    static Stabilized Reply(long seq, double t, double azimuthDeg) =>
        new() { Seq = seq, T = t, Valid = true, Direction = Vec3.Direction(azimuthDeg, 0), GazePointing = true, ErrorRadiusDeg = 1 };

    static void Reads(GazeCursor cursor, double now, ReadingSource source, PointingState pointing, double azimuthDeg, double ageS)
    {
        GazeReading reading = cursor.Read(now, connected: true);
        Equal((source, pointing), (reading.Source, reading.Pointing));
        Near(azimuthDeg, reading.Direction.AzimuthDeg, 1e-9);
        Near(ageS, reading.AgeS, 1e-9);
    }

    [Test]
    public static void FallsBackToItsOwnSampleAndThenToTheController()
    {
        GazeCursor cursor = Answered();
        cursor.Add(Headset.Sample(0.02, 0.2), 0.02);
        Reads(cursor, 0.03, ReadingSource.Server, PointingState.Gaze, 2.1, 0.03);
        cursor.Add(Headset.Sample(0.13, 0.3), 0.13);
        Reads(cursor, 0.13, ReadingSource.LocalReplyLate, PointingState.Gaze, 2.3, 0);
        long newest = cursor.Add(Headset.Sample(0.6, 0.4), 0.6);
        Reads(cursor, 0.6, ReadingSource.LocalReplyLate, PointingState.ServerSilent, 2.4, 0);
        cursor.Take(Reply(1, 0.02, 9));
        Reads(cursor, 0.6, ReadingSource.LocalReplyLate, PointingState.Gaze, 2.4, 0);
        cursor.Take(Reply(newest, 0.6, 2.2));
        cursor.Take(Reply(2, 0.13, 9));
        cursor.Take(Reply(newest + 1, 0.7, 9));
        Reads(cursor, 0.61, ReadingSource.Server, PointingState.Gaze, 2.2, 0.01);
        Equal(PointingState.ServerSilent, cursor.Read(0.61, connected: false).Pointing);
    }

    [Test]
    public static void FollowsASaccadeBeforeItIsAnswered()
    {
        GazeCursor cursor = Answered();
        long seq = cursor.Add(Headset.Sample(0.01, 10), 0.01);
        Reads(cursor, 0.01, ReadingSource.LocalGazeJumped, PointingState.Gaze, 12, 0);

        // The server saw the jump and held still, as it does for a blink that the tracker did not flag.
        cursor.Take(Reply(seq, 0.01, 2.1));
        cursor.Add(Headset.Sample(0.02, 10.2), 0.02);
        Reads(cursor, 0.02, ReadingSource.Server, PointingState.Gaze, 2.1, 0.01);
    }

    [Test]
    public static void AFixationCursorDoesNotFollowSaccades()
    {
        GazeCursor cursor = Answered();
        cursor.ShowsFixations = true;
        cursor.Add(Headset.Sample(0.01, 10), 0.01);
        Reads(cursor, 0.01, ReadingSource.Server, PointingState.Gaze, 2.1, 0.01);
    }

    [Test]
    public static void HoldsThroughABlinkAndLetsGoOfLostEyes()
    {
        GazeCursor cursor = Answered();
        GazeSample good = Headset.Sample(0.01, 20);
        foreach (GazeSample bad in new[] { good with { Valid = false }, good with { Direction = default }, good with { HeadRotation = default }, good with { Origin = new Vec3(double.NaN, 0, 0) } })
        {
            cursor.Add(bad, 0.01);
            Reads(cursor, 0.01, ReadingSource.Server, PointingState.Gaze, 2.1, 0.01);
            That(!cursor.Read(0.01, true).Valid);
        }
        cursor.Take(Reply(cursor.Add(new GazeSample { T = 0.6 }, 0.6), 0.6, 2.1));
        Reads(cursor, 0.6, ReadingSource.Server, PointingState.NoGaze, 2.1, 0.6);
    }

    [Test]
    public static void SaysWhyTheControllerPoints()
    {
        GazeReading first = new GazeCursor(new ClientOptions()).Read(0, connected: false);
        Equal((ReadingSource.None, PointingState.NoGaze, Vec3.Forward), (first.Source, first.Pointing, first.Direction));
        GazeCursor cursor = Answered();
        cursor.Manual = true;
        Equal(PointingState.Manual, cursor.Read(0, true).Pointing);
        cursor.Manual = false;
        cursor.Take(Reply(cursor.Add(Headset.Sample(0, 0), 0), 0, 2) with { GazePointing = false });
        cursor.Take(new PointingDecision { Reason = "operator" });
        Equal(PointingState.Operator, cursor.Read(0, true).Pointing);
    }

    [Test]
    public static void CalibratesInTheHeadsFrame()
    {
        var rolled = new Quat(0, 0, Math.Sqrt(0.5), Math.Sqrt(0.5));
        Near(0, Vec3.AngleDeg(TwoDegreesRight.Apply(Vec3.Forward, rolled, out _), Vec3.Direction(0, 2)), 1e-9);
    }

    [Test]
    public static void TheClockOffsetTrustsTheQuickestPing()
    {
        var clock = new ClockOffset();
        clock.Add(sentT: 1, serverT: 101.3, arrivedT: 1.31);
        clock.Add(2, 102.001, 2.002);
        clock.Add(3, 103.01, 3.2);
        Near(100, clock.OffsetS.Value, 1e-9);
        Near(0.2, clock.RoundTripS.Value, 1e-9);
    }

    [Test]
    public static void TrackerTimesKeepTheirSpacingThroughFrameJitterAndAStep()
    {
        var (clock, random) = (new TrackerClock(), new Random(0));
        double[] times = [.. Enumerable.Range(0, 900).Select(at => clock.ToClientTime(500 + at / 90.0, at / 90.0 + 0.016 * random.NextDouble()))];
        That(times.Skip(90).Zip(times.Skip(91)).All(pair => Math.Abs(pair.Second - pair.First - 1 / 90.0) < 0.002));
        Near(20, clock.ToClientTime(3, now: 20), 1e-9);
    }
}
