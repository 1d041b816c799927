using UnityEngine.EventSystems;

namespace Microsoft.MixedReality.Toolkit.Input
{
    public enum InputSourceType { Hand, Controller, Eyes }
    public interface IMixedRealityInputSource { InputSourceType SourceType { get; } }
    public interface IMixedRealityPointer { IMixedRealityInputSource InputSourceParent { get; } }
    public interface IMixedRealityNearPointer : IMixedRealityPointer { }
    public class FocusEventData : BaseEventData { public IMixedRealityPointer Pointer { get; } }
    public class MixedRealityPointerEventData : BaseEventData { public IMixedRealityPointer Pointer { get; } }
    public class HandTrackingInputEventData : BaseEventData { }
    public interface IMixedRealityFocusHandler : IEventSystemHandler { void OnFocusEnter(FocusEventData eventData); void OnFocusExit(FocusEventData eventData); }
    public interface IMixedRealityPointerHandler : IEventSystemHandler
    {
        void OnPointerDown(MixedRealityPointerEventData eventData);
        void OnPointerDragged(MixedRealityPointerEventData eventData);
        void OnPointerUp(MixedRealityPointerEventData eventData);
        void OnPointerClicked(MixedRealityPointerEventData eventData);
    }
    public interface IMixedRealityTouchHandler : IEventSystemHandler
    {
        void OnTouchStarted(HandTrackingInputEventData eventData);
        void OnTouchCompleted(HandTrackingInputEventData eventData);
        void OnTouchUpdated(HandTrackingInputEventData eventData);
    }
}
