using System;
using System.Threading;

namespace GazeServer
{
    /// <summary>A way to reach the server. The client calls it from its network thread only.</summary>
    public interface ITransport
    {
        /// <summary>Blocks until there is a link, or throws <see cref="LinkException"/> with the cause.</summary>
        ILink Open(string deviceId, IInbox inbox, CancellationToken stop);
    }

    /// <summary>One connection. It reads on threads of its own, into the inbox.</summary>
    public interface ILink : IDisposable
    {
        /// <summary>The other end, in words.</summary>
        string Peer { get; }

        /// <summary>True if the link outlives a server, so that silence calls for another hello and not another link.</summary>
        bool Rejoins { get; }

        /// <summary>True if <see cref="SendGaze"/> only hands over to a thread of the link's own, so that the app's thread may call it.</summary>
        bool QueuesGaze { get; }

        MessageWriter Writer { get; }

        /// <summary>Sends the message in <see cref="Writer"/>.</summary>
        void Send();

        void SendGaze(long seq, in GazeSample sample, double ageS);

        /// <summary>Lets what was sent arrive. Without it, Dispose discards whatever is still on its way.</summary>
        void Finish();
    }

    /// <summary>Where a link delivers. Safe to call from any thread.</summary>
    public interface IInbox
    {
        void OnMessage(ReadOnlySpan<byte> msgpack);
        void OnStabilized(in Stabilized reply);
        void OnMalformed(string cause);
        void OnBroken(string cause);
    }

    /// <summary>A link could not be made, or broke. The message is for the person at the headset.</summary>
    public sealed class LinkException : Exception
    {
        public LinkException(string message) : base(message) { }
    }
}
