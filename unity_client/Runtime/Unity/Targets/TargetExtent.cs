using UnityEngine;

namespace GazeServer
{
    /// <summary>Where a target is in the world, and how wide.</summary>
    internal struct TargetExtent
    {
        const float OverlayDistanceM = 2;
        public Vector3 Centre;
        public float WidthM;
        public bool HeadLocked;

        public static TargetExtent Of(Transform target, Transform lookPoint, Camera camera)
        {
            TargetExtent extent = target is RectTransform rectangle ? OfRectangle(rectangle, lookPoint, camera) : OfSolid(target, lookPoint);
            extent.HeadLocked |= target.IsChildOf(camera.transform);
            return extent;
        }

        static TargetExtent OfRectangle(RectTransform target, Transform lookPoint, Camera camera)
        {
            Canvas canvas = target.GetComponentInParent<Canvas>();
            RenderMode mode = canvas != null ? canvas.rootCanvas.renderMode : RenderMode.WorldSpace;

            // An overlay's positions are pixels.
            Vector3 InWorld(Vector3 point) => mode == RenderMode.ScreenSpaceOverlay ? camera.ScreenPointToRay(point).GetPoint(OverlayDistanceM) : point;

            Rect area = target.rect;
            Vector3 centre = InWorld(target.TransformPoint(area.center));
            Vector3 side = InWorld(target.TransformPoint(new Vector3(area.xMax, area.center.y, 0)));
            Vector3 top = InWorld(target.TransformPoint(new Vector3(area.center.x, area.yMax, 0)));
            return new TargetExtent
            {
                Centre = lookPoint != null ? InWorld(lookPoint.position) : centre, HeadLocked = mode != RenderMode.WorldSpace,
                WidthM = 2 * Mathf.Max(Vector3.Distance(centre, side), Vector3.Distance(centre, top)),
            };
        }

        static TargetExtent OfSolid(Transform target, Transform lookPoint)
        {
            Renderer renderer = target.GetComponentInChildren<Renderer>();
            Bounds bounds = ColliderBounds(target) ?? (renderer != null ? renderer.bounds : new Bounds(target.position, Vector3.zero));
            return new TargetExtent
            {
                Centre = lookPoint != null ? lookPoint.position : bounds.center,
                WidthM = Mathf.Max(bounds.size.x, Mathf.Max(bounds.size.y, bounds.size.z)),
            };
        }

        // An object may be built of several colliders. A child's trigger, such as a snap volume, is not part of it.
        static Bounds? ColliderBounds(Transform target)
        {
            Bounds? whole = null;
            foreach (Collider collider in target.GetComponentsInChildren<Collider>())
            {
                if (!collider.enabled || (collider.isTrigger && collider.transform != target)) continue;
                Bounds grown = whole ?? collider.bounds;
                grown.Encapsulate(collider.bounds);
                whole = grown;
            }
            return whole;
        }
    }
}
