using System;
using System.Collections.Generic;
using System.Linq;
using GazeServer.Boards;

namespace GazeServer.Studies
{
    /// <summary>Online-EYE's survey: seven-point scales of 2° buttons. Each answer calibrates, and pointing passes to gaze at 1.2°.</summary>
    public sealed class Questionnaire : Study
    {
        const int Points = 7, RowsPerPage = 3;
        const double ButtonDeg = 2, PitchDeg = 3.5, RowDeg = 7;
        readonly IReadOnlyList<string> questions;
        readonly (int Answer, bool ByGaze)[] answers;

        public Questionnaire(IReadOnlyList<string> questions) : base("questionnaire", "Answer each question\nfrom 1 (very low) to 7 (very high).", 2, 0,
            "question", "answer", "gaze_pointing")
        {
            if (questions.Count == 0) throw new ArgumentException("A questionnaire needs at least one question.");
            (this.questions, answers, ThresholdDeg, PointsInTrials) = (questions, new (int, bool)[questions.Count], 1.2, true);
        }

        /// <summary>The six scales of NASA-TLX, for the controller and then for gaze.</summary>
        public static string[] Workload() => (
            from pointer in new[] { "Controller", "Gaze" }
            from scale in new[] { "mental demand", "physical demand", "time pressure", "your success", "effort", "frustration" }
            select $"{pointer}: {scale}").ToArray();

        public override string Summary => $"{Results.Count} answers; {Results.Column("gaze_pointing").Sum()} given by gaze";

        protected override void Begin()
        {
            Shapes.Clear();
            int first = Results.Count, end = Math.Min(first + RowsPerPage, questions.Count);
            for (int question = first; question < end; question++) AddRow(question, 8 - (question - first) * RowDeg);
            Shape next = AddButton("Next", 0, -12, 6, 3, null);
            next.Press = () =>
            {
                ReportClickOn(next);
                if (Array.FindIndex(answers, first, end - first, given => given.Answer == 0) >= 0) return;
                for (int question = first; question < end; question++) Results.Add(questions[question], answers[question].Answer, answers[question].ByGaze);
                if (end < questions.Count) Begin();
                else Finish();
            };
        }

        void AddRow(int question, double yDeg)
        {
            AddText(questions[question], 0, yDeg + 2.5);
            var buttons = new List<Shape>();
            foreach (int answer in Enumerable.Range(1, Points))
            {
                double xDeg = (answer - (Points + 1) / 2.0) * PitchDeg;
                Shape button = AddDisc(Flat(xDeg, yDeg), Span(ButtonDeg), Tint.Blue);
                AddText(answer.ToString(), xDeg, yDeg, heightDeg: 1);
                buttons.Add(button);
                button.Press = () =>
                {
                    ReportClickOn(button);
                    answers[question] = (answer, Now.Pointer == PointerKind.Gaze);
                    foreach (Shape other in buttons) other.Tint = other == button ? Tint.Green : Tint.Blue;
                };
            }
        }
    }
}
