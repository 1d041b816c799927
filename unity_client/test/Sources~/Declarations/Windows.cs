namespace Windows.UI.Input
{
    public enum GazeInputAccessStatus { Allowed }
}

namespace Windows.Perception.People
{
    // Really an IAsyncOperation, which is awaited in the same way.
    public sealed class EyesPose { public static extern System.Threading.Tasks.Task<UI.Input.GazeInputAccessStatus> RequestAccessAsync(); }
}
