using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.NetworkInformation;
using System.Net.Sockets;
using System.Threading;

namespace GazeServer
{
    public sealed class FoundServer
    {
        public FoundServer(string name, IPEndPoint endPoint) => (Name, EndPoint) = (name, endPoint);

        public string Name { get; }
        public IPEndPoint EndPoint { get; }
    }

    /// <summary>
    /// Finds servers that were started with --lan. It asks from a port of its own, so the answers come back by unicast and
    /// Android needs no multicast lock. Both calls block: keep them off the main thread.
    /// </summary>
    public static class ServerFinder
    {
        const int MdnsPort = 5353, MaxServers = 64, MaxPacketBytes = 9000, PollMicroseconds = 20_000;
        const double AskEveryS = 0.35;

        /// <summary>Every server that answers in time, by name.</summary>
        public static List<FoundServer> FindAll(TimeSpan timeout, CancellationToken stop = default) =>
            Browse(timeout, stop).GroupBy(server => server.Name).Take(MaxServers).Select(same => same.First()).OrderBy(server => server.Name).ToList();

        /// <summary>The server of this name, in any letter case, as soon as it answers; or null.</summary>
        public static FoundServer Find(string name, TimeSpan timeout, CancellationToken stop = default) =>
            Browse(timeout, stop).FirstOrDefault(server => server.Name.Equals(name, StringComparison.OrdinalIgnoreCase));

        static IEnumerable<FoundServer> Browse(TimeSpan timeout, CancellationToken stop)
        {
            using var socket = new Socket(AddressFamily.InterNetwork, SocketType.Dgram, ProtocolType.Udp);
            socket.Bind(new IPEndPoint(IPAddress.Any, 0));
            var packet = new byte[MaxPacketBytes];
            var ids = new Random(Guid.NewGuid().GetHashCode());
            double began = Monotonic.Seconds(), askAt = began;
            for (double now = began; now - began < timeout.TotalSeconds && !stop.IsCancellationRequested; now = Monotonic.Seconds())
            {
                if (now >= askAt)
                {
                    // A new id each time, since responders ignore a packet that they have just seen.
                    foreach (IPAddress local in LocalAddresses()) Ask(socket, local, (ushort)ids.Next(1, ushort.MaxValue));
                    askAt = now + AskEveryS;
                }
                if (!socket.Poll(PollMicroseconds, SelectMode.SelectRead)) continue;
                foreach (FoundServer server in Receive(socket, packet)) yield return server;
            }
        }

        static void Ask(Socket socket, IPAddress local, ushort id)
        {
            try
            {
                socket.SetSocketOption(SocketOptionLevel.IP, SocketOptionName.MulticastInterface, local.GetAddressBytes());
                socket.SendTo(Mdns.Query(id), new IPEndPoint(IPAddress.Parse("224.0.0.251"), MdnsPort));
            }
            catch (SocketException)
            {
                // This interface cannot multicast. Another may.
            }
        }

        // The sender's address is used, not those in the reply: a PC lists its VPN's and its virtual machines' too.
        static IEnumerable<FoundServer> Receive(Socket socket, byte[] packet)
        {
            try
            {
                EndPoint sender = new IPEndPoint(IPAddress.Any, 0);
                int count = socket.ReceiveFrom(packet, ref sender);
                return Mdns.Servers(packet.AsSpan(0, count))
                    .Select(server => new FoundServer(server.Name, new IPEndPoint(((IPEndPoint)sender).Address, server.Port)));
            }
            catch (Exception error) when (error is SocketException or InvalidDataException)
            {
                return Array.Empty<FoundServer>();
            }
        }

        static List<IPAddress> LocalAddresses()
        {
            var addresses = new List<IPAddress> { IPAddress.Any };
            try
            {
                addresses.AddRange(NetworkInterface.GetAllNetworkInterfaces()
                    .SelectMany(adapter => adapter.GetIPProperties().UnicastAddresses).Select(unicast => unicast.Address)
                    .Where(address => address.AddressFamily == AddressFamily.InterNetwork && !IPAddress.IsLoopback(address)));
            }
            catch (Exception error) when (!(error is ThreadAbortException))
            {
                // Headsets may refuse to list their interfaces, in various ways. They have one, and it is the default.
            }
            return addresses;
        }
    }
}
