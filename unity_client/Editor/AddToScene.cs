using UnityEditor;
using UnityEngine;

namespace GazeServer.Editor
{
    internal static class AddToScene
    {
        const string Prefab = "Packages/org.gazeserver.client/Prefabs/GazeServer.prefab";

        [MenuItem("GameObject/XR/Gaze Server", false, 10)]
        static void Add()
        {
            Object added = PrefabUtility.InstantiatePrefab(AssetDatabase.LoadAssetAtPath<GameObject>(Prefab));
            Undo.RegisterCreatedObjectUndo(added, "Add Gaze Server");
            Selection.activeObject = added;
        }
    }
}
