using System;
using System.Buffers.Binary;
using System.Globalization;
using System.IO;
using System.Text;

namespace GazeServer
{
    /// <summary>Rewrites JSON as msgpack, so that one decoder serves both transports.</summary>
    public sealed class JsonToMsgPack
    {
        const int MaxDepth = 32;
        readonly MsgPackWriter output = new MsgPackWriter();
        char[] text = new char[512];
        int at, end;

        /// <summary>The result holds until the next call. Bad JSON throws <see cref="InvalidDataException"/>.</summary>
        public ReadOnlySpan<byte> Convert(ReadOnlySpan<byte> utf8)
        {
            if (utf8.Length > Messages.MaxServerBytes) throw Bad("it is too long");
            if (utf8.Length > text.Length) text = new char[2 * utf8.Length];
            (at, end) = (0, Encoding.UTF8.GetChars(utf8, text));
            output.Clear();
            Value(0);
            SkipSpace();
            return at == end ? output.Written : throw Bad("text follows the message");
        }

        void Value(int depth)
        {
            if (depth > MaxDepth) throw Bad("it is nested too deeply");
            if (Accept('{')) Container(0xdf, '}', depth);
            else if (Accept('[')) Container(0xdd, ']', depth);
            else if (Accept('"')) Text();
            else Literal();
        }

        void Container(int tag, char closer, int depth)
        {
            output.Tagged(tag, 0, 4);
            int countAt = output.Written.Length - 4, count = 0;
            for (; !Accept(closer); count++)
            {
                if (count > 0) Expect(',');
                if (closer == '}')
                {
                    Expect('"');
                    Text();
                    Expect(':');
                }
                Value(depth + 1);
            }
            BinaryPrimitives.WriteInt32BigEndian(output.Written.Slice(countAt), count);
        }

        // Unescapes in place: the result is never longer than its source.
        void Text()
        {
            int start = at, length = 0;
            for (char letter = Next(); letter != '"'; letter = Next())
                text[start + length++] = letter == '\\' ? Escaped() : letter;
            output.Text(text.AsSpan(start, length));
        }

        char Escaped()
        {
            char letter = Next();
            int simple = "\"\\/bfnrt".IndexOf(letter);
            if (simple >= 0) return "\"\\/\b\f\n\r\t"[simple];
            if (letter != 'u' || end - at < 4 ||
                !ushort.TryParse(text.AsSpan(at, 4), NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture, out ushort code))
                throw Bad("an escape is malformed");
            at += 4;
            return (char)code;
        }

        void Literal()
        {
            int start = at;
            while (at < end && (char.IsLetterOrDigit(text[at]) || text[at] is '-' or '+' or '.')) at++;
            ReadOnlySpan<char> word = text.AsSpan(start, at - start);
            if (word.SequenceEqual("null".AsSpan())) output.Nil();
            else if (bool.TryParse(word, out bool flag)) output.Flag(flag);
            else if (long.TryParse(word, NumberStyles.AllowLeadingSign, CultureInfo.InvariantCulture, out long whole)) output.Integer(whole);
            else if (double.TryParse(word, NumberStyles.Float, CultureInfo.InvariantCulture, out double number)) output.Number(number);
            else throw Bad("a value is malformed");
        }

        char Next() => at < end ? text[at++] : throw Bad("it is cut short");

        void SkipSpace()
        {
            while (at < end && char.IsWhiteSpace(text[at])) at++;
        }

        bool Accept(char letter)
        {
            SkipSpace();
            if (at == end || text[at] != letter) return false;
            at++;
            return true;
        }

        void Expect(char letter)
        {
            if (!Accept(letter)) throw Bad($"{letter} is missing");
        }

        static Exception Bad(string why) => new InvalidDataException("bad JSON: " + why);
    }
}
