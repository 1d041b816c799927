using UnityEngine;

namespace GazeServer
{
    /// <summary>The mouse, through whichever input system the project has on.</summary>
    internal static class DesktopMouse
    {
#if ENABLE_INPUT_SYSTEM && GAZESERVER_INPUT_SYSTEM
        static UnityEngine.InputSystem.Mouse Mouse => UnityEngine.InputSystem.Mouse.current;
        public static bool Present => Mouse != null;
        public static bool Held => Present && Mouse.leftButton.isPressed;
        static Vector3 Position => Mouse.position.ReadValue();
#elif ENABLE_LEGACY_INPUT_MANAGER
        public static bool Present => Input.mousePresent;
        public static bool Held => Input.GetMouseButton(0);
        static Vector3 Position => Input.mousePosition;
#else
        public static bool Present => false;
        public static bool Held => false;
        static Vector3 Position => Vector3.zero;
#endif

        public static Pose Aim(Camera camera)
        {
            Vector3 at = Position;
            // Outside the window the position can be infinite, which the camera logs as an error.
            at = new Vector3(Mathf.Clamp(at.x, 0, Screen.width), Mathf.Clamp(at.y, 0, Screen.height), 0);
            return new Pose(camera.transform.position, Quaternion.LookRotation(camera.ScreenPointToRay(at).direction, camera.transform.up));
        }
    }
}
