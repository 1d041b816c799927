using System;
using UnityEngine;
using UnityEngine.Events;

namespace GazeServer
{
    /// <summary>Events to wire up in the Inspector. <see cref="GazeClient"/> has the same in C#, with every detail.</summary>
    [Serializable]
    public sealed class GazeServerEvents
    {
        public UnityEvent<bool> connectedChanged = new UnityEvent<bool>();

        [Tooltip("The connection's state in words, for a label.")]
        public UnityEvent<string> statusChanged = new UnityEvent<string>();

        [Tooltip("True when pointing passes to gaze; false when it returns to the controller, for any reason.")]
        public UnityEvent<bool> gazePointingChanged = new UnityEvent<bool>();

        [Tooltip("A fixation has begun, in this world direction.")]
        public UnityEvent<Vector3> fixationStarted = new UnityEvent<Vector3>();

        public UnityEvent calibrationChanged = new UnityEvent();
        public UnityEvent<string> problemReported = new UnityEvent<string>();

        [NonSerialized] bool connected, pointing;

        internal void Follow(GazeClient client, UnityEngine.Object context)
        {
            client.StatusChanged += status =>
            {
                if (status.State != ConnectionState.Stopped) Debug.Log("Gaze Server: " + status.Detail, context);
                statusChanged.Invoke(status.Detail);
                if (connected != (status.State == ConnectionState.Connected)) connectedChanged.Invoke(connected = !connected);
            };
            client.FixationReported += fixation =>
            {
                if (!fixation.Ended) fixationStarted.Invoke(fixation.Direction.ToUnity());
            };
            client.CalibrationChanged += _ => calibrationChanged.Invoke();
            client.ProblemReported += problem => Report(problem.ToString(), context);
        }

        internal void NotePointing(bool byGaze)
        {
            if (pointing != byGaze) gazePointingChanged.Invoke(pointing = byGaze);
        }

        internal void Report(string problem, UnityEngine.Object context)
        {
            Debug.LogWarning("Gaze Server: " + problem, context);
            problemReported.Invoke(problem);
        }
    }
}
