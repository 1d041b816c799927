using GazeServer.Boards;
using GazeServer.Studies;

/// <summary>The samples' tasks and the connection form, played by a simulated person in virtual time.</summary>
static class Studies
{
    /// <summary>Stands away from the origin, turned to the side, and looks and points where it is told.</summary>
    sealed class Person(Board board) : IStudyLog
    {
        static readonly Vec3 Head = new(1, 1.6, -2);
        static readonly Quat Turned = new(0, Math.Sin(0.5), 0, Math.Cos(0.5));
        public readonly List<Click> Clicks = [];
        public readonly List<JsonNode> Truth = [];
        public double T;
        public bool Blind, HandsFree;
        public Action<GazeSample> Tracker;

        public void Annotate(string text) => Truth.AddRange(text.StartsWith('{') ? [JsonNode.Parse(text)] : []);
        public void ReportHover(Vec3 target, bool entered, string name) { }

        public long ReportClick(Click click)
        {
            Clicks.Add(click);
            return Clicks.Count;
        }

        public void Look(Vec3 onBoard, bool press = false)
        {
            Vec3 direction = Turned * onBoard.Unit;
            T += 1 / 60.0;
            Tracker?.Invoke(new GazeSample { T = T, Valid = true, Origin = Head, Direction = direction, HeadPosition = Head, HeadRotation = Turned });
            board.Step(new Frame
            {
                T = T, Gaze = new GazeReading { Origin = Head, Direction = direction, Valid = !Blind, AgeS = Blind ? 9 : 0 },
                RawDirection = Turned * Vec3.Direction(onBoard.AzimuthDeg, onBoard.ElevationDeg + 2),
                HeadPosition = Head, HeadRotation = Turned, PointerOrigin = Head, PointerDirection = direction, Pressed = press, DwellToPress = HandsFree,
            });
        }

        public void Look(Vec3 onBoard, double seconds)
        {
            for (double until = T + seconds - 1e-6; T < until;) Look(onBoard);
        }

        public Shape Button(string text) => board.Shapes.Single(shape => shape.Press != null && shape.Text == text);
        public void Press(string text) => Look(Button(text).Position, press: true);
    }

    static Person Starts(Study study)
    {
        var person = new Person(study);
        study.Log = person;
        person.Press("Start");
        return person;
    }

    [Test]
    public static void TheGameReportsHitsAndOnlyCountsMisses()
    {
        var game = new TargetGame();
        Person person = Starts(game);
        while (!game.Done)
        {
            Vec3 at = game.Shapes[0].Position;
            That(Math.Abs(at.AzimuthDeg) <= 15 && Math.Abs(at.ElevationDeg) <= 15);
            person.Look(Vec3.Direction(at.AzimuthDeg, at.ElevationDeg + 2.4), press: true);
            person.Look(Vec3.Direction(at.AzimuthDeg, at.ElevationDeg + 2.1), seconds: 0.5);
            person.Look(at, press: true);
            Near(0, (person.Clicks[^1].Target - game.ToWorld(at)).Length, 1e-9);
            Near(0.5, person.Clicks[^1].T.Value - person.Clicks[^1].HoverT.Value, 1e-6);
        }
        Equal((50, 1.5, "50 targets; 0.53 s each; 50 misses; 0 hit by gaze"), (person.Clicks.Count, game.ThresholdDeg.Value, game.Summary));
    }

    [Test]
    public static void TheQuestionnaireNeedsEveryAnswerAndKeepsTextAsText()
    {
        var survey = new Questionnaire(["=1+1, \"really\"?", "b", "c", "d"]);
        Person person = Starts(survey);
        void Answer(int row, int answer) => person.Look(survey.Shapes.Where(shape => shape.Kind == ShapeKind.Disc).ElementAt(7 * row + answer - 1).Position, press: true);
        Answer(0, 1);
        Answer(1, 2);
        person.Press("Next");
        Equal(0, survey.Results.Count);
        person.HandsFree = true;
        person.Look(person.Button("Next").Position, seconds: 3);
        Answer(0, 7);
        Answer(2, 3);
        person.Press("Next");
        Answer(0, 4);
        person.Press("Next");
        That(survey.Done && person.Clicks.Count == 8 && Questionnaire.Workload().Length == 12);
        Near(Vec3.WidthM(2, 2), person.Clicks[0].SizeM.Value, 1e-9);
        Equal("\"question\",\"answer\",\"gaze_pointing\"\n\"'=1+1, \"\"really\"\"?\",7,0\n\"b\",2,0\n\"c\",3,0\n\"d\",4,0\n", survey.Results.ToCsv());
    }

    [Test]
    public static void TheGridScoresOnlyItsWindowAndNeverTeaches()
    {
        var grid = new AccuracyGrid();
        Person person = Starts(grid);
        while (!grid.Done)
        {
            (Vec3 at, int shown, double from) = (grid.Shapes[0].Position, grid.Results.Count, person.T);
            person.Blind = shown == 3;
            while (grid.Results.Count == shown) person.Look(Vec3.Direction(at.AzimuthDeg, at.ElevationDeg + (person.T - from is > 0.95 and < 1.81 ? 1 : 20)));
        }
        Equal("mean error 1.00°; uncalibrated 3.00°; 24 of 25 targets had gaze", grid.Summary);
        Near(50, person.T, 0.5);
        Equal("-15 -7.5 0 7.5 15", string.Join(' ', grid.Results.Column("azimuth_deg").Select(deg => Math.Round(deg, 6)).Distinct().Order()));
        That(person.Clicks.Count == 25 && person.Clicks.All(click => click.DoNotLearn && click.HeadLocked));
        That(person.Truth.SkipLast(1).All(mark => (bool)mark["head_locked"] && Math.Abs(Fixtures.Vector(mark["target"]).Length - 2) < 1e-9));
        Equal(-1, (int)person.Truth[^1]["target_id"]);
    }

    [Test]
    public static void TheDwellTaskGivesThePapersFourMeasures()
    {
        var task = new DwellTask();
        Person person = Starts(task);
        while (!task.Done)
        {
            if (task.Shapes[^1].Kind == ShapeKind.Text) person.Press("Start");
            // 5 cm off centre holds the 10 and 6 cm spheres, and misses the 4 cm one.
            (Vec3 at, int shown) = (task.Shapes[^1].Position, task.Results.Count);
            person.Look(at, seconds: 0.5 + 1 / 60.0);
            person.Look(at + new Vec3(1, 0, 0), seconds: 0.25);
            while (task.Results.Count == shown) person.Look(at + new Vec3(0.05, 0, 0));
        }
        Equal("24 24 24", string.Join(' ', task.Results.Column("radius_m").GroupBy(radius => radius).Select(size => size.Count())));
        That(task.Summary.StartsWith("completion rate 0.67; duration 22.") && task.Summary.EndsWith("interruptions 1.00; fixation ratio 0.50"), task.Summary);
        Equal(0, person.Clicks.Count);
    }

    [Test]
    public static void ThePathIsFollowedInOrderAndCannotStall()
    {
        var path = new PathTask();
        Person person = Starts(path);
        person.Look(path.Shapes[5].Position, seconds: 5.1);
        Equal(0.0, path.Results.Column("reached").Single());
        while (!path.Done) person.Look(path.Shapes.Single(dot => dot.Tint == Tint.Yellow).Position);
        That(path.Summary.Contains("23 of 24 dots reached; 0 interruptions"), path.Summary);
        Near(5 + 23 * 0.225, path.Results.Column("duration_s").Sum(), 0.4);
    }

    [Test]
    public static void TheTrainingTasksTargetsReachTheServersRecording()
    {
        using var recordings = new TemporaryFolder();
        using var server = new Server("--record", recordings.Path, "--budget-ms", "60000");
        var task = new TrainingTask(rounds: 2, trialsPerRound: 1);
        List<Vec3> crosses = [];
        using (Headset headset = new Headset(server.Address).UntilState())
        {
            var person = new Person(task) { Tracker = sample => headset.Ask(sample) };
            task.Log = headset.Client;
            while (!task.Done)
            {
                person.Press("Start");
                person.Look(task.Shapes[0].Position, seconds: 0.9);
                Equal(ShapeKind.Disc, task.Shapes[0].Kind);
                person.Look(task.Shapes[0].Position, seconds: 0.4);
                (Shape arrow, Shape cross) = (task.Shapes[0], task.Shapes[1]);
                Near(0, Vec3.AngleDeg(cross.Position - arrow.Position, new Vec3(Math.Cos(arrow.AngleDeg * Math.PI / 180), Math.Sin(arrow.AngleDeg * Math.PI / 180), 0)), 1e-6);
                crosses.Add(task.ToWorld(cross.Position));
                person.Look(cross.Position, seconds: 5.3);
            }
        }
        Equal("2 of 2 crosses found; on target for 100% of each hold", task.Summary);
        server.Stop();
        JsonArray marks = JsonNode.Parse(Tools.Reference("truth", recordings.Path)).AsArray();
        Equal("0 acquire,0 hold,1 acquire,1 hold", string.Join(',', marks.Select(mark => $"{mark["target_id"]} {mark["phase"]}")));
        Near(0, (crosses[1] - new Vec3((double)marks[3]["target_x"], (double)marks[3]["target_y"], (double)marks[3]["target_z"])).Length, 1e-6);
    }

    static void Rest(Board board, Vec3 head, double yawDeg, double pitchDeg, double fromT)
    {
        double half = yawDeg * Math.PI / 360;
        for (double t = fromT; t < fromT + 3; t += 0.1)
            board.Step(new Frame
            {
                T = t, HeadPosition = head, HeadRotation = new Quat(0, Math.Sin(half), 0, Math.Cos(half)),
                PointerOrigin = head, PointerDirection = Vec3.Direction(yawDeg, pitchDeg), DwellToPress = true,
            });
    }

    [Test]
    public static void ARestingHeadPressesNothingThatOpensInFrontOfIt()
    {
        int presses = 0;
        var form = new ConnectionForm(_ => presses++, _ => presses++, () => presses++);
        for (int downDeg = 0; downDeg < 15; downDeg++) Rest(form, default, 0, -downDeg, fromT: 3 * downDeg);
        That(presses == 0 && !form.WantsCode);

        var game = new TargetGame();
        game.Log = new Person(game);
        Rest(game, default, 0, -6, fromT: 0);
        Equal("Start", game.Hovered.Text);
        Rest(game, default, 0, 0, fromT: 3);
        Rest(game, default, 0, -6, fromT: 6);
        That(game.Shapes.All(shape => shape.Text != "Start"));
    }

    [Test]
    public static void ABoardComesBackIntoViewButNeverInATrial()
    {
        var form = new ConnectionForm(_ => { }, _ => { }, () => { });
        Vec3 standing = new(0, 1.6, 0);
        Rest(form, default, 0, 0, fromT: 0);
        Rest(form, standing, 0, 0, fromT: 3);
        Rest(form, standing + new Vec3(0.2, 0, 0), 25, 20, fromT: 6);
        Equal(standing + Vec3.Forward, form.ToWorld(Vec3.Forward));
        Rest(form, standing, 90, 0, fromT: 9);
        That(form.ToWorld(Vec3.Forward).X > 0.99);

        var game = new TargetGame();
        Starts(game);
        Vec3 placed = game.Position;
        Rest(game, standing, 180, 0, fromT: 1);
        Equal(placed, game.Position);
    }

    [Test]
    public static void TheConnectionFormTakesAnAddressAServerAndACode()
    {
        List<string> calls = [];
        var form = new ConnectionForm(address => calls.Add($"connect {ServerAddress.Parse(address).Host}"), code => calls.Add($"pair {code}"), () => calls.Add("close"));
        var person = new Person(form);
        void Type(string keys) => Array.ForEach(keys.Split(' '), person.Press);
        Type("1 0 . 0 . 2 OK");
        That(form.Message.Contains("four numbers"), form.Message);
        Type("Delete 0 . 2 OK");
        form.ShowServers(["Lab"]);
        Vec3 place = person.Button("Lab").Position;
        form.ShowServers(["Another", "Lab"]);
        Equal(place, person.Button("Lab").Position);
        Type("Lab");

        form.ShowStatus(ConnectionState.NeedsPairingCode, "Enter the code.");
        Type("4 2");
        form.ShowStatus(ConnectionState.NeedsPairingCode, "Enter the code.");
        person.HandsFree = true;
        person.Look(person.Button("7").Position, seconds: 2.5);
        Type("OK Close");
        Equal("connect 10.0.0.2,connect Lab,pair 4277,close", string.Join(',', calls));
    }
}
