#if GAZESERVER_MRTK2
using Microsoft.MixedReality.Toolkit.Input;
using UnityEngine;

namespace GazeServer
{
    /// <summary>Passes MRTK 2's focus, air taps and touches to the <see cref="GazeTarget"/> that added it.</summary>
    [AddComponentMenu("")]
    internal sealed class Mrtk2Relay : MonoBehaviour, IMixedRealityFocusHandler, IMixedRealityPointerHandler, IMixedRealityTouchHandler
    {
        public void OnFocusEnter(FocusEventData data) { if (TryGetComponent(out GazeTarget target)) target.Enter(AimOf(data.Pointer)); }
        public void OnFocusExit(FocusEventData data) { if (TryGetComponent(out GazeTarget target)) target.Exit(AimOf(data.Pointer)); }
        public void OnPointerDown(MixedRealityPointerEventData data) { if (TryGetComponent(out GazeTarget target)) target.Select(AimOf(data.Pointer)); }
        public void OnTouchStarted(HandTrackingInputEventData data) { if (TryGetComponent(out GazeTarget target)) target.Select(Aim.Touch); }

        public void OnPointerDragged(MixedRealityPointerEventData data) { }
        public void OnPointerUp(MixedRealityPointerEventData data) { }
        public void OnPointerClicked(MixedRealityPointerEventData data) { }
        public void OnTouchUpdated(HandTrackingInputEventData data) { }
        public void OnTouchCompleted(HandTrackingInputEventData data) { }

        static Aim AimOf(IMixedRealityPointer pointer) => pointer?.InputSourceParent?.SourceType switch
        {
            InputSourceType.Hand or InputSourceType.Controller => pointer is IMixedRealityNearPointer ? Aim.Touch : Aim.Ray,
            InputSourceType.Eyes => Aim.Gaze,
            _ => Aim.None,
        };
    }
}
#endif
