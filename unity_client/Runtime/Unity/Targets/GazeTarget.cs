using UnityEngine;
using UnityEngine.EventSystems;
using UnityEngine.UI;

namespace GazeServer
{
    /// <summary>Reports hovers and clicks on this object, from uGUI, XR Interaction Toolkit and MRTK, so that they calibrate the gaze.</summary>
    [AddComponentMenu("Gaze Server/Gaze Target"), DisallowMultipleComponent]
    public sealed class GazeTarget : MonoBehaviour, IPointerEnterHandler, IPointerExitHandler, IPointerDownHandler
    {
        // Toolkits can deliver one press by two routes.
        const double SamePressS = 0.15;
        const float MovedDeg = 1, LargestFoundDeg = 15;

        [Tooltip("Where people look when they select this. Empty means the centre of its rectangle, collider or renderer.")]
        public Transform lookPoint;

        [Tooltip("It moves with the head. This is noticed by itself under the camera and on a screen-space canvas.")]
        public bool headLocked;

        [Tooltip("Off scores its clicks, but never learns from them.")]
        public bool learn = true;

        int hovers;
        double hoverT, pressT = double.NegativeInfinity;
        Vector3 centreAtHover;

        /// <summary>Added by the finder, so nobody has judged whether people look at its centre.</summary>
        internal bool WasFound { get; set; }

        GazeServerClient Server => isActiveAndEnabled && GazeServerClient.Instance != null && GazeServerClient.Instance.Rig.Camera != null
            ? GazeServerClient.Instance : null;

        /// <summary>Call these three from input code of your own. The toolkits call them by themselves.</summary>
        public void HoverEnter()
        {
            if (Server == null || hovers++ > 0) return;
            (hoverT, centreAtHover) = (Server.Client.Now, Measure().Centre);
            Server.Client.ReportHover(centreAtHover.ToCore(), entered: true, name);
        }

        public void HoverExit()
        {
            if (Server != null && hovers > 0 && --hovers == 0) Server.Client.ReportHover(Measure().Centre.ToCore(), entered: false, name);
        }

        public void Press() => Press(null);

        /// <param name="by">Null for a ray, which may have been aimed by hand or by gaze.</param>
        public void Press(PointerKind? by)
        {
            GazeServerClient server = Server;
            if (server == null || server.Client.Now - pressT < SamePressS) return;
            pressT = server.Client.Now;
            TargetExtent extent = Measure();
            Vector3 head = server.Rig.Head.position, toCentre = extent.Centre - head;
            if (WasFound && extent.WidthM > Vec3.WidthM(LargestFoundDeg, toCentre.magnitude)) return;

            bool locked = headLocked || extent.HeadLocked;
            server.Client.ReportClick(new Click
            {
                T = pressT, Target = extent.Centre.ToCore(), SizeM = extent.WidthM, HoverT = hovers > 0 ? hoverT : (double?)null,
                Pointer = by ?? server.KindAimingAt(extent.Centre, extent.WidthM), HeadLocked = locked, DoNotLearn = !learn,
                // A poked button is pushed along, but not by itself.
                Moving = hovers > 0 && !locked && by != PointerKind.Poke && Vector3.Angle(centreAtHover - head, toCentre) > MovedDeg,
            });
        }

        void IPointerEnterHandler.OnPointerEnter(PointerEventData data) => Enter(Interactors.Of(data));
        void IPointerExitHandler.OnPointerExit(PointerEventData data) => Exit(Interactors.Of(data));

        // At the press and not the release: by then the eyes have often moved on.
        void IPointerDownHandler.OnPointerDown(PointerEventData data)
        {
            if (!TryGetComponent(out Selectable control) || control.IsInteractable()) Select(Interactors.Of(data));
        }

        internal void Enter(Aim aim)
        {
            if (aim is Aim.Ray or Aim.Touch) HoverEnter();
        }

        internal void Exit(Aim aim)
        {
            if (aim is Aim.Ray or Aim.Touch) HoverExit();
        }

        internal void Select(Aim aim)
        {
            if (aim != Aim.None) Press(aim == Aim.Touch ? PointerKind.Poke : aim == Aim.Gaze ? PointerKind.Gaze : (PointerKind?)null);
        }

        TargetExtent Measure() => TargetExtent.Of(transform, lookPoint, Server.Rig.Camera);

        void Start()
        {
#if GAZESERVER_XRI
            XriTargets.Listen(this);
#endif
#if GAZESERVER_MRTK2
            if (!WasFound) gameObject.AddComponent<Mrtk2Relay>();
#endif
        }

        void OnDisable() => hovers = 0;
    }
}
