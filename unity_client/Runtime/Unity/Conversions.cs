using UnityEngine;

namespace GazeServer
{
    /// <summary>The core and Unity use the same axes, so only the types differ.</summary>
    public static class Conversions
    {
        public static Vec3 ToCore(this Vector3 vector) => new Vec3(vector.x, vector.y, vector.z);
        public static Quat ToCore(this Quaternion rotation) => new Quat(rotation.x, rotation.y, rotation.z, rotation.w);
        public static Vector3 ToUnity(this Vec3 vector) => new Vector3((float)vector.X, (float)vector.Y, (float)vector.Z);
        public static Quaternion ToUnity(this Quat rotation) => new Quaternion((float)rotation.X, (float)rotation.Y, (float)rotation.Z, (float)rotation.W);
        public static Ray ToRay(this GazeReading reading) => new Ray(reading.Origin.ToUnity(), reading.Direction.ToUnity());
    }
}
