using System;
using System.IO;

namespace GazeServer
{
    // The link's reader notes what the server said, and the network thread acts on it, since keys live in files.
    internal sealed partial class Conversation
    {
        (string ServerId, string Nonce)? challenge;
        (string ServerId, string Key)? granted;
        string provedTo, pairingWith;
        bool keyRejected;

        /// <summary>Stores a key that was granted, and sets aside one that was turned down.</summary>
        public void SettleKeys()
        {
            (string ServerId, string Key)? pair;
            lock (session.Gate)
            {
                (pair, granted) = (granted, null);
                if (keyRejected && provedTo != null) session.Pairing.SetAside(provedTo);
            }
            try
            {
                if (pair.HasValue) session.Pairing.Remember(pair.Value.ServerId, pair.Value.Key);
            }
            catch (Exception error) when (error is IOException or UnauthorizedAccessException)
            {
                lock (session.Gate)
                    session.Notify(new Problem { Code = "key_not_saved", Message = "The pairing will last for this run only: " + error.Message });
            }
        }

        void AnswerChallenge(ILink link)
        {
            (string ServerId, string Nonce) asked;
            string code;
            lock (session.Gate)
            {
                if (challenge == null) return;
                (asked, challenge, code) = (challenge.Value, null, session.PairingCode);
            }
            string key = session.Pairing.Key(asked.ServerId);
            if (key != null)
            {
                lock (session.Gate) provedTo = asked.ServerId;
                Messages.Proof(link.Writer, Pairing.Mac(key, asked.Nonce, session.Options.DeviceId));
            }
            else if (code != null)
            {
                lock (session.Gate) pairingWith = asked.ServerId;
                Messages.Pair(link.Writer, code);
            }
            else
            {
                lock (session.Gate) End(ConnectionState.NeedsPairingCode, $"Enter the pairing code that the server at {peer} shows.");
                return;
            }
            link.Send();
        }

        void OnChallenge(string serverId, string nonce)
        {
            challenge = (serverId, nonce);
            session.Work.Set();
        }

        // Only in answer to our code: otherwise any server could fill the disk, or replace another's key.
        void OnPaired(string serverId, string key)
        {
            if (serverId == pairingWith) (granted, pairingWith, session.PairingCode) = ((serverId, key), null, null);
        }

        void OnPairingRefused(Problem problem)
        {
            keyRejected = provedTo != null && problem.Code != "too_many_guesses";
            if (provedTo == null) session.PairingCode = null;
            else if (keyRejected && session.PairingCode != null) session.Retry.Set();
            End(ConnectionState.NeedsPairingCode, problem.Message);
        }
    }
}
