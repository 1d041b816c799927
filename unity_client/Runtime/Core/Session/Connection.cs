using System;
using System.Threading;

namespace GazeServer
{
    /// <summary>The network thread, from one start or resume to the next stop or pause: it opens links, with backoff.</summary>
    internal sealed class Connection
    {
        const int JoinMs = 250;
        readonly CancellationTokenSource stop = new CancellationTokenSource();
        readonly SessionState session;
        readonly ITransport transport;
        readonly Thread thread;
        volatile bool sayGoodbye;

        public Connection(SessionState session, ITransport transport, Connection previous)
        {
            (this.session, this.transport) = (session, transport);
            Thread before = previous?.thread;
            thread = new Thread(() => Run(before)) { Name = "gazeserver", IsBackground = true };
            thread.Start();
        }

        /// <summary>Call under the gate: from then on this connection changes no status.</summary>
        public void Cancel(bool goodbye)
        {
            sayGoodbye = goodbye;
            stop.Cancel();
            session.Work.Set();
        }

        /// <summary>Gives the last messages a moment to leave. It never hangs: the thread ends by itself.</summary>
        public void Join() => thread.Join(JoinMs);

        /// <summary>A hundredth of the outage so far: quick after a restart, and light while there is no server.</summary>
        public static double BackoffS(double downS) => Math.Clamp(downS / 100, 0.03, 2);

        void Run(Thread before)
        {
            before?.Join();
            WaitHandle[] wakers = { stop.Token.WaitHandle, session.Retry };
            double downSince = Monotonic.Seconds();
            int refusals = 0;
            while (!stop.IsCancellationRequested)
            {
                var conversation = new Conversation(session, stop.Token);
                Converse(conversation);
                conversation.SettleKeys();
                if (conversation.WasWelcomed) downSince = Monotonic.Seconds();
                refusals = conversation.Ending.State == ConnectionState.Refused ? refusals + 1 : 0;
                // Two apps with one device id push each other out, so that must grow rare.
                double waitS = conversation.Ending.State switch
                {
                    ConnectionState.Refused => Math.Min(5.0 * refusals * refusals, 120),
                    ConnectionState.NeedsPairingCode => 10,
                    _ => BackoffS(Monotonic.Seconds() - downSince),
                };
                WaitHandle.WaitAny(wakers, TimeSpan.FromSeconds(waitS));
            }
        }

        void Converse(Conversation conversation)
        {
            try
            {
                using ILink link = transport.Open(session.Options.DeviceId, conversation, stop.Token);
                conversation.Run(link);
                if (stop.IsCancellationRequested) conversation.Leave(link, sayGoodbye);
            }
            catch (Exception error) when (!(error is ThreadAbortException))
            {
                // An exception that left this thread would end the app, or the cursor, with no word why.
                conversation.OnBroken(error is LinkException ? error.Message : $"The connection failed: {error.GetType().Name}: {error.Message}");
            }
        }
    }
}
