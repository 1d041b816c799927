using System.Collections.Concurrent;

/// <summary>A transport whose server is the test itself, in JSON.</summary>
sealed class Script : ITransport
{
    readonly BlockingCollection<JsonNode> sent = [];
    public volatile IInbox Inbox;
    public volatile int Links;
    public JsonNode LastPing;

    public ILink Open(string deviceId, IInbox inbox, CancellationToken stop)
    {
        (Inbox, Links) = (inbox, Links + 1);
        return new Link(this);
    }

    public void Say(string json) => Inbox.OnMessage(new JsonToMsgPack().Convert(Encoding.UTF8.GetBytes(json)));
    public void Refuse(string code) => Say($$"""{"type":"error","code":"{{code}}","message":"because {{code}}"}""");

    /// <summary>The client's next message but for pings, which must be of this type.</summary>
    public JsonNode Expect(string type)
    {
        That(sent.TryTake(out JsonNode message, Patience), $"no {type} came");
        Equal(type, (string)message["type"]);
        return message;
    }

    public JsonNode Welcome(bool resumed = false)
    {
        JsonNode hello = Expect("hello");
        Say($$"""{"type":"welcome","protocol":1,"resumed":{{(resumed ? "true" : "false")}}}""");
        return hello;
    }

    sealed class Link(Script script) : ILink
    {
        public string Peer => "the script";
        public bool Rejoins => false;
        public bool QueuesGaze => false;
        public MessageWriter Writer { get; } = new JsonWriter();

        public void Send()
        {
            JsonNode message = JsonNode.Parse(Writer.Written);
            if ((string)message["type"] == "ping") script.LastPing = message;
            else script.sent.Add(message);
        }

        public void SendGaze(long seq, in GazeSample sample, double ageS)
        {
            Messages.Gaze(Writer, seq, sample);
            Send();
        }

        public void Finish() { }
        public void Dispose() { }
    }
}
