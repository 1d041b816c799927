using System;
using UnityEngine.EventSystems;

namespace GazeServer
{
    /// <summary>What an interactor's selection says of where the person looked.</summary>
    internal enum Aim { None, Ray, Touch, Gaze }

    internal static class Interactors
    {
        /// <summary>By the name of its class or a base class, which holds across the namespaces of XRI 2, XRI 3 and MRTK 3.</summary>
        public static Aim Of(object interactor)
        {
            for (Type type = interactor?.GetType(); type != null; type = type.BaseType)
            {
                switch (type.Name)
                {
                    case "XRGazeInteractor": case "GazeInteractor": case "GazePinchInteractor": return Aim.Gaze;
                    case "XRPokeInteractor": case "PokeInteractor": return Aim.Touch;
                    case "XRRayInteractor": case "NearFarInteractor": return Aim.Ray;
                }
            }
            // Sockets, speech, near grabs and proxies: people need not look for these.
            return Aim.None;
        }

        public static Aim Of(PointerEventData data)
        {
#if GAZESERVER_XRI
            if (data is UnityEngine.XR.Interaction.Toolkit.UI.TrackedDeviceEventData tracked && tracked.interactor != null) return Of(tracked.interactor);
#endif
            return Aim.Ray;
        }
    }
}
