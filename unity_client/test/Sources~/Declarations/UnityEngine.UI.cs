namespace UnityEngine.EventSystems
{
    public abstract class UIBehaviour : MonoBehaviour { }
    public class BaseEventData { }
    public class PointerEventData : BaseEventData { public enum InputButton { Left, Right, Middle } public InputButton button { get; set; } }
    public interface IEventSystemHandler { }
    public interface IPointerEnterHandler : IEventSystemHandler { void OnPointerEnter(PointerEventData eventData); }
    public interface IPointerExitHandler : IEventSystemHandler { void OnPointerExit(PointerEventData eventData); }
    public interface IPointerDownHandler : IEventSystemHandler { void OnPointerDown(PointerEventData eventData); }
}

namespace UnityEngine.UI
{
    public abstract class Graphic : EventSystems.UIBehaviour { }
    public class Selectable : EventSystems.UIBehaviour
    {
        public static int allSelectableCount { get; }
        public static extern int AllSelectablesNoAlloc(Selectable[] selectables);
        public virtual extern bool IsInteractable();
    }
    public class Button : Selectable { }
    public class Toggle : Selectable { public Graphic graphic; }
}
