using UnityEditor;
using UnityEngine;

namespace GazeServer.Editor
{
    /// <summary>While playing, shows the connection, the gaze and why pointing is as it is.</summary>
    [CustomEditor(typeof(GazeServerClient))]
    internal sealed class ClientInspector : UnityEditor.Editor
    {
        public override bool RequiresConstantRepaint() => Application.isPlaying;

        public override void OnInspectorGUI()
        {
            var server = (GazeServerClient)target;
            if (server == GazeServerClient.Instance)
            {
                ConnectionStatus status = server.Client.Status;
                GazeReading gaze = server.Gaze;
                bool well = status.State == ConnectionState.Connected && server.GazeProblem == null;
                EditorGUILayout.HelpBox(
                    $"{status.Detail} {server.GazeProblem}\nDevice: {server.Client.DeviceId}\nGaze: {gaze.Source}, {1e3 * gaze.AgeS:0} ms old\n" +
                    $"Pointing: {gaze.Pointing}, within {gaze.ErrorRadiusDeg:0.0}°, after {server.Client.Calibration?.Clicks ?? 0} clicks",
                    well ? MessageType.Info : MessageType.Warning);
            }
            DrawDefaultInspector();
        }
    }
}
