using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;

namespace GazeServer.Boards
{
    /// <summary>A keypad for the server's address and the pairing code, beside the servers that were found.</summary>
    public sealed class ConnectionForm : Board
    {
        const int MaxChars = 21, MaxListed = 3;
        const double KeyDeg = 3.6, PitchDeg = 4;

        // The columns leave the middle empty, where a resting head would press by dwelling.
        const double DigitsDeg = -18, CommandsDeg = -5, CommandWidthDeg = 5.6, ServersDeg = 9.2, ServerWidthDeg = 14;
        readonly Action<string> connect, pair;
        readonly Shape message, entry, modeLabel;
        readonly int fixedShapes;
        string typed = "", detail = "";
        string[] listed = Array.Empty<string>();
        ConnectionState state;

        /// <param name="connect">Takes an address. A <see cref="FormatException"/> from it is shown on the form.</param>
        public ConnectionForm(Action<string> connect, Action<string> pair, Action close) : base(distanceM: 1.2)
        {
            (this.connect, this.pair) = (connect, pair);
            Add(new Shape { Kind = ShapeKind.Box, Tint = Tint.Dark, Position = Flat(-1.5, -0.5), WidthM = Span(38), HeightM = Span(27) });
            message = AddText("", 0, 9.8, heightDeg: 1);
            entry = AddText("", 0, 5.4, heightDeg: 1.5);
            const string keys = "123456789.0:";
            for (int at = 0; at < keys.Length; at++)
            {
                char key = keys[at];
                AddButton(key.ToString(), DigitsDeg + at % 3 * PitchDeg, 1.5 - at / 3 * PitchDeg, KeyDeg, KeyDeg, () => Type(typed + key));
            }
            AddButton("Delete", CommandsDeg, 1.5, CommandWidthDeg, KeyDeg, () => Type(typed.Substring(0, Math.Max(typed.Length - 1, 0))));
            AddButton("OK", CommandsDeg, -2.5, CommandWidthDeg, KeyDeg, Submit).Tint = Tint.Green;
            AddButton("Mode", CommandsDeg, -6.5, CommandWidthDeg, KeyDeg, () => Ask(!WantsCode));
            modeLabel = Shapes[Shapes.Count - 1];
            AddButton("Close", CommandsDeg, -10.5, CommandWidthDeg, KeyDeg, close);
            AddButton("USB, or this PC", ServersDeg, 1.5, ServerWidthDeg, KeyDeg, () => Connect(""));
            fixedShapes = Shapes.Count;
            Ask(code: false);
        }

        public bool WantsCode { get; private set; }
        public string Message => message.Text;

        public void ShowStatus(ConnectionState next, string nextDetail)
        {
            if (next != state && next == ConnectionState.NeedsPairingCode) Ask(code: true);
            if (nextDetail != detail) message.Text = Wrapped(nextDetail);
            (state, detail) = (next, nextDetail);
        }

        /// <summary>A server that is listed keeps its place, so that no button changes under the pointer.</summary>
        public void ShowServers(IEnumerable<string> names)
        {
            string[] found = names.ToArray();
            string[] next = listed.Union(found).ToArray();
            if (next.Length > MaxListed) next = next.Intersect(found).Take(MaxListed).ToArray();
            if (next.SequenceEqual(listed)) return;
            listed = next;
            Shapes.RemoveRange(fixedShapes, Shapes.Count - fixedShapes);
            for (int at = 0; at < listed.Length; at++)
            {
                string name = listed[at];
                AddButton(name.Length > 20 ? name.Substring(0, 18) + "..." : name, ServersDeg, -2.5 - at * PitchDeg, ServerWidthDeg, KeyDeg, () => Connect(name));
            }
        }

        void Ask(bool code)
        {
            WantsCode = code;
            modeLabel.Text = code ? "Address" : "Code";
            Type("");
        }

        void Type(string text)
        {
            if (text.Length <= MaxChars) typed = text;
            entry.Text = (WantsCode ? "Pairing code: " : "Address: ") + typed + "_";
        }

        void Submit()
        {
            if (typed == "") return;
            if (!WantsCode) Connect(typed);
            else
            {
                pair(typed);
                Type("");
            }
        }

        void Connect(string address)
        {
            try
            {
                connect(address);
            }
            catch (FormatException error)
            {
                message.Text = Wrapped(error.Message);
            }
        }

        static string Wrapped(string text) =>
            Regex.Replace(text.Length > 240 ? text.Substring(0, 240) : text, @"(.{1,64})(?: +|$)", "$1\n").TrimEnd();
    }
}
