using System;
using System.Linq;
using System.Net;
using System.Text.RegularExpressions;

namespace GazeServer
{
    /// <summary>An address as a person types it: "192.168.1.20", "tcp://lab-pc:5590", "Lab PC", or nothing.</summary>
    internal readonly struct ServerAddress
    {
        public const int DefaultPort = 5590;
        public readonly string Host;
        public readonly IPAddress Ip;
        public readonly int? Port;

        ServerAddress(string host, IPAddress ip, int? port) => (Host, Ip, Port) = (host, ip, port);

        public static ServerAddress Parse(string text)
        {
            string typed = (text ?? "").Trim();
            Match parts = Regex.Match(typed, @"^(?:[tT][cC][pP]://)?(?:\[(?<host>[0-9a-fA-F:]+)\]|(?<host>[^:]*?))/?(?::\s*(?<port>[0-9]{1,5})/?)?$");
            if (!parts.Success)
                throw new FormatException($"\"{typed}\" is not an address. Enter one like 192.168.1.20 or 192.168.1.20:{DefaultPort}, or the server's name.");
            string host = parts.Groups["host"].Value.Trim();
            int? port = parts.Groups["port"].Success ? int.Parse(parts.Groups["port"].Value) : (int?)null;
            if (port is < 1 or > IPEndPoint.MaxPort) throw new FormatException($"{port} is not a port. The server's default is {DefaultPort}.");
            return new ServerAddress(host, IpOf(host), port);
        }

        static IPAddress IpOf(string host)
        {
            if (host == "" || host.Equals("localhost", StringComparison.OrdinalIgnoreCase)) return IPAddress.Loopback;
            if (host.Contains(":")) return IPAddress.TryParse(host, out IPAddress v6) ? v6 : throw new FormatException($"\"{host}\" is not an IPv6 address.");
            if (!Regex.IsMatch(host, @"^[0-9]*([.,][0-9]*)+$")) return null;

            // IPAddress.Parse would read 192.168.1 as 192.168.0.1, and 010 as 8. Some keypads offer a comma for the dot.
            string[] numbers = host.Split('.', ',');
            if (numbers.Length != 4 || !numbers.All(number => byte.TryParse(number, out _)))
                throw new FormatException($"\"{host}\" is not an IP address, which has four numbers from 0 to 255.");
            return new IPAddress(numbers.Select(number => byte.Parse(number)).ToArray());
        }
    }
}
