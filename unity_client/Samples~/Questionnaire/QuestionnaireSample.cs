using GazeServer.Studies;
using UnityEngine;

namespace GazeServer.Samples
{
    /// <summary>Add it to any object. Answering calibrates the gaze; pressing the thumbstick switches back to the controller.</summary>
    [AddComponentMenu("Gaze Server/Samples/Questionnaire")]
    public sealed class QuestionnaireSample : StudyRunner
    {
        [Tooltip("Each is answered from 1 to 7.")]
        public string[] questions = Questionnaire.Workload();

        protected override Study Create() => new Questionnaire(questions);
    }
}
