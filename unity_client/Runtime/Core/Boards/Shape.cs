using System;

namespace GazeServer.Boards
{
    public enum ShapeKind { Disc, Box, Text, Cross, Arrow }

    public enum Tint { White, Grey, Dark, Yellow, Red, Blue, Green }

    /// <summary>One thing to draw, in the board's frame. Later shapes cover earlier ones.</summary>
    public sealed class Shape
    {
        public ShapeKind Kind;
        public Tint Tint;
        public Vec3 Position;

        /// <summary>A disc's diameter, a box's width, or the length of a cross or an arrow.</summary>
        public double WidthM;

        /// <summary>A box's height, or that of a line of text.</summary>
        public double HeightM;

        /// <summary>Where an arrow points, anticlockwise from the right.</summary>
        public double AngleDeg;

        public string Text;

        /// <summary>Set on a shape that can be pressed.</summary>
        public Action Press;

        /// <summary>The ray is in the board's frame. A disc counts as a sphere; a box lies flat on the board.</summary>
        public bool IsHitBy(Vec3 origin, Vec3 direction)
        {
            Vec3 toCentre = Position - origin;
            if (Kind != ShapeKind.Box) return Vec3.Dot(toCentre, direction) > 0 && Vec3.Cross(toCentre, direction.Unit).Length <= WidthM / 2;
            double along = toCentre.Z / direction.Z;
            Vec3 miss = direction * along - toCentre;
            return along > 0 && Math.Abs(miss.X) <= WidthM / 2 && Math.Abs(miss.Y) <= HeightM / 2;
        }
    }

    /// <summary>What the person is doing in one frame, in world space.</summary>
    public struct Frame
    {
        public double T;
        public GazeReading Gaze;

        /// <summary>The tracker's latest direction, before calibration and steadying.</summary>
        public Vec3 RawDirection;

        public Vec3 HeadPosition, PointerOrigin, PointerDirection;
        public Quat HeadRotation;
        public PointerKind Pointer;

        /// <summary>The trigger, pinch or mouse button went down in this frame.</summary>
        public bool Pressed;

        /// <summary>There is nothing to press with, so resting the pointer presses.</summary>
        public bool DwellToPress;
    }
}
