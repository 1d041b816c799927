using System;
using System.Threading;

namespace GazeServer.Lsl
{
    /// <summary>Lab Streaming Layer, for apps that bring liblsl. It has no address and no pairing: the streams are open to the network.</summary>
    public sealed class LslTransport : ITransport
    {
        public ILink Open(string deviceId, IInbox inbox, CancellationToken stop)
        {
            if (deviceId.Contains("'")) throw new LinkException("LSL cannot search for a device id with an apostrophe in it. Choose another.");
            try
            {
                return new LslLink(deviceId, inbox);
            }
            catch (Exception error) when (error is DllNotFoundException or EntryPointNotFoundException or BadImageFormatException)
            {
                throw new LinkException("liblsl is missing for this platform. Install LSL4Unity or your own build of it, or use the ZeroMQ transport.");
            }
        }
    }
}
