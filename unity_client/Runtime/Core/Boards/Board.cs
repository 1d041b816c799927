using System;
using System.Collections.Generic;

namespace GazeServer.Boards
{
    /// <summary>Shapes in front of the person, and what pointing at them does. It needs no engine: Unity only draws it.</summary>
    public abstract class Board
    {
        const double DwellS = 1, LeftBehindM = 0.6, LeftBehindDeg = 50;
        bool placed;
        double dwellFromT;

        protected Board(double distanceM) => DistanceM = distanceM;

        public List<Shape> Shapes { get; } = new List<Shape>();
        public double DistanceM { get; }

        /// <summary>The board's frame: where the head was when it was placed, or where it is now if head-locked.</summary>
        public Vec3 Position { get; private set; }

        public Quat Rotation { get; private set; } = Quat.Identity;
        public bool HeadLocked { get; protected set; }
        public bool ShowsPointer { get; protected set; } = true;
        public Shape Hovered { get; private set; }

        protected virtual bool AllowsDwell => true;

        /// <summary>It is placed afresh when left behind: it may have opened before tracking began, or with the headset on a desk.</summary>
        protected virtual bool StaysInView => true;

        protected Frame Now { get; private set; }
        protected double HoveredSinceT { get; private set; }

        public Vec3 ToWorld(Vec3 onBoard) => Position + Rotation * onBoard;

        public void Step(in Frame frame)
        {
            Now = frame;
            bool places = !placed || (StaysInView && IsLeftBehind(frame));
            if (HeadLocked) (Position, Rotation) = (frame.HeadPosition, frame.HeadRotation);
            else if (places) (Position, Rotation) = (frame.HeadPosition, Upright(frame.HeadRotation));
            placed = true;

            Shape under = null;
            foreach (Shape shape in Shapes)
                if (shape.Press != null && Hits(shape, frame.PointerOrigin, frame.PointerDirection)) under = shape;
            if (under != Hovered) (Hovered, HoveredSinceT, dwellFromT) = (under, frame.T, frame.T);
            // A button that appears under a resting head was not chosen.
            if (places) dwellFromT = double.PositiveInfinity;
            if (under != null && (frame.Pressed || (frame.DwellToPress && AllowsDwell && frame.T - dwellFromT >= DwellS)))
            {
                dwellFromT = frame.T;
                under.Press();
            }
            else if (frame.Pressed) Missed();
            Advance();
        }

        /// <summary>Called at each step, after any press.</summary>
        protected virtual void Advance() { }

        protected virtual void Missed() { }

        protected bool Hits(Shape shape, Vec3 origin, Vec3 direction) =>
            shape.IsHitBy(Rotation.Inverse * (origin - Position), Rotation.Inverse * direction);

        protected Shape Add(Shape shape)
        {
            Shapes.Add(shape);
            return shape;
        }

        protected Shape AddDisc(Vec3 at, double widthM, Tint tint) => Add(new Shape { Position = at, WidthM = widthM, Tint = tint });

        /// <summary>This and the next take angles as seen from the board's origin.</summary>
        protected Shape AddText(string text, double xDeg, double yDeg, double heightDeg = 1.2) =>
            Add(new Shape { Kind = ShapeKind.Text, Text = text, Position = Flat(xDeg, yDeg), HeightM = Span(heightDeg) });

        protected Shape AddButton(string text, double xDeg, double yDeg, double widthDeg, double heightDeg, Action press)
        {
            Shape box = Add(new Shape
            {
                Kind = ShapeKind.Box, Tint = Tint.Blue, Position = Flat(xDeg, yDeg), WidthM = Span(widthDeg), HeightM = Span(heightDeg),
                Text = text, Press = press,
            });
            AddText(text, xDeg, yDeg);
            return box;
        }

        protected double Span(double angleDeg) => Vec3.WidthM(angleDeg, DistanceM);
        protected Vec3 Flat(double xDeg, double yDeg) => new Vec3(xDeg * Span(1), yDeg * Span(1), DistanceM);

        bool IsLeftBehind(in Frame frame) => (frame.HeadPosition - Position).Length > LeftBehindM ||
            Vec3.AngleDeg(Upright(frame.HeadRotation) * Vec3.Forward, Rotation * Vec3.Forward) > LeftBehindDeg;

        static Quat Upright(Quat head)
        {
            double halfYaw = (head * Vec3.Forward).AzimuthDeg / 2 / Vec3.DegreesPerRadian;
            return new Quat(0, Math.Sin(halfYaw), 0, Math.Cos(halfYaw));
        }
    }
}
