using System;
using System.Diagnostics;
using System.IO;
using System.Threading;

namespace GazeServer.Lsl
{
    /// <summary>The headset's outlets, which stay up for recorders, and inlets that find the server again whenever it returns.</summary>
    internal sealed class LslLink : ILink
    {
        const int LookEveryMs = 20, FlushMs = 50, SilentAfterMs = 3000;
        readonly double[] row = new double[16];
        readonly JsonToMsgPack json = new JsonToMsgPack();
        readonly string deviceId;
        readonly IInbox inbox;
        readonly Outlet gaze, events;
        readonly Thread reader;
        volatile bool closing, listening;

        public LslLink(string deviceId, IInbox inbox)
        {
            (this.deviceId, this.inbox) = (deviceId, inbox);
            gaze = Outlet.Gaze(deviceId + ".gaze");
            try
            {
                events = Outlet.Markers(deviceId + ".events");
            }
            catch
            {
                gaze.Dispose();
                throw;
            }
            reader = Begin(() => { while (!closing) ReadOneServer(); });
        }

        public string Peer => "the LSL server";
        public bool Rejoins => true;
        public bool QueuesGaze => true;
        public MessageWriter Writer { get; } = new JsonWriter();

        // A hello before all four streams are open would be welcomed unheard, and the session then taken for a resumed one.
        public void Send()
        {
            if (listening && gaze.IsRead) events.Push(Writer.Written);
        }

        public void SendGaze(long seq, in GazeSample sample, double ageS)
        {
            (row[0], row[1], row[2]) = (seq, sample.T, sample.Valid ? 1 : 0);
            Place(sample.Origin, 3);
            Place(sample.Direction, 6);
            Place(sample.HeadPosition, 9);
            (row[12], row[13], row[14], row[15]) = (sample.HeadRotation.X, sample.HeadRotation.Y, sample.HeadRotation.Z, sample.HeadRotation.W);
            gaze.Push(row, ageS);
        }

        // liblsl sends from a thread of its own, and drops what is unsent when an outlet is destroyed.
        public void Finish() => Thread.Sleep(FlushMs);

        public void Dispose()
        {
            closing = true;
            gaze.Dispose();
            events.Dispose();
            reader.Join();
        }

        void Place(Vec3 vector, int at) => (row[at], row[at + 1], row[at + 2]) = (vector.X, vector.Y, vector.Z);

        Thread Begin(Action read)
        {
            var thread = new Thread(() =>
            {
                try
                {
                    read();
                }
                catch (Exception error) when (!(error is ThreadAbortException))
                {
                    inbox.OnBroken("LSL failed: " + error.Message);
                }
            }) { Name = "gazeserver LSL reader", IsBackground = true };
            thread.Start();
            return thread;
        }

        void ReadOneServer()
        {
            using var stabilized = new Inlet(deviceId + ".stabilized");
            using var decisions = new Inlet(deviceId + ".decisions");
            while (!(stabilized.TryOpen() && decisions.TryOpen()))
            {
                if (closing) return;
                Thread.Sleep(LookEveryMs);
            }

            listening = true;
            Thread gazeReader = Begin(() => ReadStabilized(stabilized));
            try
            {
                ReadDecisions(decisions, stabilized);
            }
            finally
            {
                listening = false;
                gazeReader.Join();
            }
        }

        // Pings are answered here, so silence means a server that vanished without closing its streams.
        void ReadDecisions(Inlet decisions, Inlet stabilized)
        {
            var silence = Stopwatch.StartNew();
            while (!closing && !decisions.Lost && !stabilized.Lost && silence.ElapsedMilliseconds < SilentAfterMs)
            {
                if (!decisions.TryPull(out ReadOnlySpan<byte> marker)) continue;
                silence.Restart();
                try
                {
                    inbox.OnMessage(json.Convert(marker));
                }
                catch (InvalidDataException error)
                {
                    inbox.OnMalformed(error.Message);
                }
            }
        }

        void ReadStabilized(Inlet stabilized)
        {
            var reply = new double[9];
            while (listening && !stabilized.Lost)
            {
                if (!stabilized.TryPull(reply)) continue;
                inbox.OnStabilized(new Stabilized
                {
                    Seq = (long)reply[0], T = reply[1], Valid = reply[2] > 0, Direction = new Vec3(reply[3], reply[4], reply[5]),
                    Fixation = reply[6] > 0, GazePointing = reply[7] > 0, ErrorRadiusDeg = reply[8],
                });
            }
        }
    }
}
