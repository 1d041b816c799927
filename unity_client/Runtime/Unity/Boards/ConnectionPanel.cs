using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using GazeServer.Boards;
using UnityEngine;

namespace GazeServer
{
    /// <summary>Lets the wearer choose a server and enter its pairing code. It works with a controller, a hand, the mouse or the head alone.</summary>
    [AddComponentMenu("Gaze Server/Connection Panel"), DisallowMultipleComponent]
    public sealed class ConnectionPanel : MonoBehaviour
    {
        const float PatienceS = 3, BrowseS = 2;

        [Tooltip("Open when the first connection fails, or a code is needed. It never opens for a connection that drops in mid-study.")]
        public bool opensByItself = true;

        ConnectionForm form;
        BoardView view;
        Task<List<FoundServer>> browsing;
        ConnectionState lastState;
        float waitedS, browseAt;
        bool offered, closing;

        public bool IsOpen => form != null;

        /// <summary>Opens it in front of the wearer. Wire a button of your own to this.</summary>
        public void Open()
        {
            GazeServerClient server = GazeServerClient.Instance;
            if (server == null) return;
            form = new ConnectionForm(server.Connect, server.Pair, () => closing = true);
            view ??= new BoardView();
        }

        public void Close()
        {
            view?.Dispose();
            (form, view, closing) = (null, null, false);
        }

        void OnDisable() => Close();

        void Update()
        {
            GazeServerClient server = GazeServerClient.Instance;
            if (server == null || server.pointer == null || server.Rig.Camera == null) return;
            ConnectionStatus status = server.Client.Status;
            OpenOrClose(status.State, server.settings.transport);
            if (form == null) return;

            form.ShowStatus(status.State, status.State == ConnectionState.Connected ? server.GazeProblem ?? status.Detail : status.Detail);
            Browse();
            Frame frame = server.pointer.Frame(server, allowGaze: false);
            form.Step(frame);
            if (closing) Close();
            else view.Draw(form, frame);
        }

        void OpenOrClose(ConnectionState state, TransportKind transport)
        {
            bool changed = state != lastState;
            lastState = state;
            if (state == ConnectionState.Connected)
            {
                offered = true;
                if (changed) Close();
                return;
            }
            // A long first frame is loading, not waiting.
            waitedS += Mathf.Min(Time.unscaledDeltaTime, 0.1f);
            bool due = (changed && state == ConnectionState.NeedsPairingCode) || (!offered && waitedS > PatienceS);
            if (!due || !opensByItself || transport != TransportKind.ZeroMQ) return;
            offered = true;
            if (form == null) Open();
        }

        void Browse()
        {
            if (browsing?.IsCompleted == false || Time.unscaledTime < browseAt) return;
            // With no network it fails at once, and the status already says so. The Wi-Fi may yet be turned on.
            if (browsing?.IsFaulted == false) form.ShowServers(browsing.Result.Select(found => found.Name));
            browseAt = Time.unscaledTime + BrowseS;
            browsing = Task.Run(() => ServerFinder.FindAll(TimeSpan.FromSeconds(BrowseS)));
        }
    }
}
