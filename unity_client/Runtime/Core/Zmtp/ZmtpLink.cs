using System;
using System.Buffers.Binary;
using System.IO;
using System.Net.Sockets;
using System.Text;
using System.Threading;

namespace GazeServer
{
    /// <summary>A ZeroMQ DEALER on one TCP connection. The socket never blocks, so no thread can hang in it.</summary>
    internal sealed class ZmtpLink : ILink
    {
        const int PollMicroseconds = 50_000, FinishMs = 100;
        const double HandshakeWithinS = 3, SendWithinS = 1;
        readonly ZmtpDecoder decoder = new ZmtpDecoder();
        readonly object sending = new object();
        readonly Socket socket;
        readonly IInbox inbox;
        readonly Thread reader;
        byte[] frame = new byte[1024];
        volatile bool ready, closing, finished;

        public ZmtpLink(Socket socket, string peer, IInbox inbox)
        {
            (this.socket, Peer, this.inbox) = (socket, peer, inbox);
            reader = new Thread(Read) { Name = "gazeserver reader", IsBackground = true };
        }

        public string Peer { get; }
        public bool Rejoins => false;
        public bool QueuesGaze => false;
        public MessageWriter Writer { get; } = new MsgPackWriter();

        /// <summary>Waits for the server's READY, then starts reading. The opening has been sent already.</summary>
        public void Handshake(CancellationToken stop)
        {
            double deadline = Monotonic.Seconds() + HandshakeWithinS;
            while (!ready)
            {
                if (stop.IsCancellationRequested || Monotonic.Seconds() > deadline)
                    throw new LinkException($"Something listens at {Peer}, but does not answer as a gaze server. Check the port.");
                Receive();
            }
            reader.Start();
        }

        public void Send() => SendFrame(0, Writer.Written);

        public void SendGaze(long seq, in GazeSample sample, double ageS)
        {
            Messages.Gaze(Writer, seq, sample);
            Send();
        }

        // Closing with replies unread would reset the connection, and the server could lose our last messages.
        public void Finish()
        {
            finished = true;
            socket.Shutdown(SocketShutdown.Send);
            reader.Join(FinishMs);
        }

        public void Dispose()
        {
            closing = true;
            try
            {
                // An abandoned connection must not deliver its stale gaze when the network returns.
                if (!finished) socket.LingerState = new LingerOption(true, 0);
                socket.Shutdown(SocketShutdown.Receive);
            }
            catch (SocketException)
            {
                // The other end has gone already.
            }
            if (reader.IsAlive) reader.Join();
            socket.Dispose();
        }

        void Read()
        {
            try
            {
                while (!closing) Receive();
            }
            catch (Exception error) when (!(error is ThreadAbortException))
            {
                if (!finished && !closing) inbox.OnBroken(error is LinkException ? error.Message : $"The connection to {Peer} failed: {error.Message}");
            }
        }

        void Receive()
        {
            if (!socket.Poll(PollMicroseconds, SelectMode.SelectRead)) return;
            int offset = decoder.Room();
            int count = socket.Receive(decoder.Buffer, offset, decoder.Buffer.Length - offset, SocketFlags.None, out SocketError error);
            if (error == SocketError.WouldBlock) return;
            if (count <= 0) throw Closed();
            decoder.Received(count);
            try
            {
                while (decoder.TryNext(out bool isCommand, out ReadOnlySpan<byte> body))
                {
                    if (isCommand) Obey(body);
                    else if (ready) inbox.OnMessage(body);
                }
            }
            catch (InvalidDataException bad)
            {
                throw new LinkException($"{Peer} is not a gaze server: {bad.Message}. Check the port.");
            }
        }

        void Obey(ReadOnlySpan<byte> command)
        {
            if (ZmtpDecoder.IsCommand(command, "READY")) ready = true;
            else if (ZmtpDecoder.IsCommand(command, "ERROR"))
                throw new LinkException($"{Peer} refused the connection: {Encoding.ASCII.GetString(command.Slice(Math.Min(7, command.Length)))}");
            else if (ZmtpDecoder.IsCommand(command, "PING") && command.Length is >= 7 and <= 23)
            {
                // PING holds a two-byte time to live, then up to 16 bytes that PONG returns.
                Span<byte> pong = stackalloc byte[command.Length - 2];
                Encoding.ASCII.GetBytes("\u0004PONG".AsSpan(), pong);
                command.Slice(7).CopyTo(pong.Slice(5));
                SendFrame(ZmtpDecoder.Command, pong);
            }
        }

        void SendFrame(int flags, ReadOnlySpan<byte> body)
        {
            lock (sending)
            {
                bool isLong = body.Length > byte.MaxValue;
                int header = isLong ? 9 : 2, length = header + body.Length;
                if (length > frame.Length) frame = new byte[2 * length];
                frame[0] = (byte)(isLong ? flags | ZmtpDecoder.Long : flags);
                if (isLong) BinaryPrimitives.WriteInt64BigEndian(frame.AsSpan(1), body.Length);
                else frame[1] = (byte)body.Length;
                body.CopyTo(frame.AsSpan(header));

                double deadline = Monotonic.Seconds() + SendWithinS;
                for (int sent = 0; sent < length;)
                {
                    int count = socket.Send(frame, sent, length - sent, SocketFlags.None, out SocketError error);
                    sent += Math.Max(count, 0);
                    if (error == SocketError.Success) continue;
                    if (error != SocketError.WouldBlock) throw Closed();
                    if (Monotonic.Seconds() > deadline) throw new LinkException($"{Peer} has stopped reading. Reconnecting.");
                    socket.Poll(PollMicroseconds, SelectMode.SelectWrite);
                }
            }
        }

        // Through `adb reverse`, a missing server looks like one that accepts and then closes.
        LinkException Closed() =>
            new LinkException(ready ? $"The connection to {Peer} was closed. Reconnecting." : Dialer.NothingListens(Peer));
    }
}
