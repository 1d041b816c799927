namespace UnityEngine.InputSystem
{
    public abstract class InputControl<TValue> where TValue : struct { public extern TValue ReadValue(); }
    public class Pointer { public Controls.Vector2Control position { get; } }
    public class Mouse : Pointer { public static Mouse current { get; } public Controls.ButtonControl leftButton { get; } }
}

namespace UnityEngine.InputSystem.Controls
{
    public class Vector2Control : InputControl<Vector2> { }
    public class ButtonControl : InputControl<float> { public bool isPressed { get; } }
}
