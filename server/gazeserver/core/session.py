"""One headset's session: timestamped messages in, messages out."""

from math import dist
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from gazeserver.core import inputs
from gazeserver.core.calibration.base import Calibrator
from gazeserver.core.calibration.saved import SavedCalibration
from gazeserver.core.calibration.settings import CalibratorName
from gazeserver.core.inputs import Checkpoint, SessionInput, Shed
from gazeserver.core.matching import LATE_S, measure, pairs_behind
from gazeserver.core.pointing import PointingDecision
from gazeserver.core.ring import Ring
from gazeserver.core.samples import Clock
from gazeserver.core.settings import CoreSettings
from gazeserver.core.stabilizers import make_stabilizer
from gazeserver.core.stabilizers.settings import StabilizerName
from gazeserver.core.stored import first_problem
from gazeserver.core.tracker import Row, Tracker, TrackerState
from gazeserver_protocol import messages
from gazeserver_protocol.messages import Click, ClickOutcome, Error, Gaze, SessionReply

REMEMBERED_CLICKS = 256


class _Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)
    version: Literal[1] = 1
    stabilizer: StabilizerName
    calibrator: CalibratorName
    participant: str
    tracker: TrackerState
    rows: list[Row]
    learned: Calibrator
    pointing: PointingDecision
    outcomes: list[ClickOutcome]


class Session:
    """Opens no socket and reads no clock, so live serving, replay and tests agree to the last digit."""

    def __init__(self, settings: CoreSettings) -> None:
        self.settings = settings
        self.participant = ""
        self._calibrator = Calibrator()
        self._pointing = PointingDecision(settings.threshold_deg)
        self._tracker = Tracker(settings, self._calibrator.grid())
        self._outcomes: dict[int | str, ClickOutcome] = {}

    @property
    def t_s(self) -> float:
        """The latest device time."""
        return self._tracker.state.clock.t_s or 0.0

    @property
    def ring(self) -> Ring:
        return self._tracker.ring

    @property
    def model_sha256(self) -> str | None:
        return self._tracker.stabilizer.model_sha256

    def handle(self, message: SessionInput, shed: Shed = Shed.NOTHING) -> list[SessionReply]:
        if type(message) is Gaze:
            replies = self._tracker.step(message, shed, self._pointing)
            if self._tracker.was_absent:
                self._tracker.was_absent = False
                replies += self._doubt()
            return replies
        return [*self._event(message), *self._pointing.news(getattr(message, "t", self.t_s))]

    def status(self) -> list[SessionReply]:
        """What a client that has just connected must be told."""
        if not self._calibrator.clicks and self._pointing.told is None:
            return []
        grid = self._tracker.grid
        return [grid.message(self.t_s, "resumed", self._calibrator.clicks), self._pointing.message(self.t_s)]

    def saved_calibration(self) -> dict[str, Any]:
        grid = self._tracker.grid
        return SavedCalibration(
            participant=self.participant,
            clicks=self._calibrator.clicks,
            azimuth_deg=grid.azimuth_deg,
            elevation_deg=grid.elevation_deg,
            places_deg=self._calibrator.places,
        ).model_dump(mode="json")

    def checkpoint(self) -> Checkpoint:
        stored = _Stored(
            stabilizer=self.settings.stabilizer,
            calibrator=self.settings.calibrator,
            participant=self.participant,
            tracker=self._tracker.state,
            rows=self._tracker.recent_rows(),
            learned=self._calibrator,
            pointing=self._pointing,
            outcomes=list(self._outcomes.values()),
        )
        return Checkpoint(state=stored.model_dump(mode="json"))

    def _event(self, message: SessionInput) -> list[SessionReply]:
        match message:
            case Click():
                return self._click(message)
            case messages.Override():
                self._pointing.manual = message.manual
            case inputs.ForceController():
                self._pointing.operator = message.forced
            case messages.Configure():
                self._tracker.state.cursor = message.cursor
                self._pointing.configure(message, self.settings.threshold_deg)
            case messages.Worn():
                self._pointing.removed = not message.worn
                return [] if message.worn else self._doubt()
            case messages.OriginChanged():
                return [*self._tracker.forget()]
            case messages.ResetCalibration():
                return self._reset()
            case messages.Participant() | inputs.NextParticipant():
                if isinstance(message, inputs.NextParticipant) or message.participant != self.participant:
                    self.participant = message.participant
                    return self._reset()
            case inputs.AppRestarted():
                self._tracker.forget()
                self._tracker.state.clock, self._tracker.state.seen_s = Clock(), None
                self._outcomes.clear()
                same, self.participant = message.participant == self.participant != "", message.participant
                return [] if not self._calibrator.clicks else self._doubt() if same else self._reset()
            case messages.Recentre():
                rows = self.ring.between(message.t - LATE_S, message.t)
                pair = measure(Click(id=0, t=message.t, target=message.target or (0, 0, 1e6)), rows)
                if pair is None:
                    return [Error(code="no_gaze", message="There was no gaze to recentre on.")]
                gaze = self._tracker.grid.correct(pair.gaze)
                self._calibrator.shift((pair.target[0] - gaze[0], pair.target[1] - gaze[1]))
                return self._publish("recentred")
            case inputs.SwitchMethod():
                self._switch(message.stabilizer, message.calibrator)
                return self._reset() if message.calibrator else []
            case inputs.LoadCalibration():
                self._calibrator = Calibrator()
                self._calibrator.adopt(SavedCalibration.model_validate(message.calibration))
                return self._publish("loaded")
            case Checkpoint():
                try:
                    stored = _Stored.model_validate(message.state)
                except ValidationError as error:
                    return [Error(code="bad_checkpoint", message=f"The checkpoint is damaged: {first_problem(error)}")]
                self._switch(stored.stabilizer, stored.calibrator)
                self.participant, self._calibrator, self._pointing = stored.participant, stored.learned, stored.pointing
                self._outcomes = {outcome.id: outcome for outcome in stored.outcomes}
                self._tracker.resume(stored.tracker, stored.rows, self._calibrator.grid())
        return []

    def _switch(self, stabilizer: StabilizerName | None, calibrator: CalibratorName | None) -> None:
        old = self.settings
        self.settings = old.model_copy(
            update={"stabilizer": stabilizer or old.stabilizer, "calibrator": calibrator or old.calibrator}
        )
        if self.settings.stabilizer != old.stabilizer:
            self._tracker.stabilizer = make_stabilizer(self.settings, self.ring)

    def _click(self, click: Click) -> list[SessionReply]:
        if click.id in self._outcomes:
            return [self._outcomes[click.id]]
        grid = self._tracker.grid
        pairs = pairs_behind(click, self._tracker.state.fixations.recent(), self.ring)
        replies: list[SessionReply] = []
        if not pairs:
            reason = "no_fixation" if len(self.ring.between(click.t - LATE_S, click.t)) else "no_gaze"
            outcome = ClickOutcome(id=click.id, t=click.t, used=False, reason=reason)
        else:
            pair = min(pairs, key=lambda pair: dist(grid.correct(pair.gaze), pair.target))
            error_deg = dist(grid.correct(pair.gaze), pair.target)
            reason = "moving_target" if click.moving else "do_not_learn"
            if click.learn and not click.moving:
                reason = self._calibrator.learn(pair, error_deg, self.settings)
                replies = self._publish("click")
            outcome = ClickOutcome(
                id=click.id,
                t=click.t,
                used=reason == "learned",
                reason=reason,
                error_deg=error_deg,
                raw_error_deg=dist(pair.gaze, pair.target),
                target_deg=pair.target,
                gaze_deg=grid.correct(pair.gaze),
            )
        self._outcomes[click.id] = outcome
        if len(self._outcomes) > REMEMBERED_CLICKS:
            del self._outcomes[next(iter(self._outcomes))]
        return [outcome, *replies]

    def _reset(self) -> list[SessionReply]:
        self._calibrator = Calibrator()
        return self._publish("reset")

    def _doubt(self) -> list[SessionReply]:
        self._calibrator.doubt()
        return self._publish("doubted")

    def _publish(self, reason: str) -> list[SessionReply]:
        self._tracker.use(self._calibrator.grid())
        self._pointing.judge(self._calibrator.expected_error_deg(), hysteresis=1.3)
        return [self._tracker.grid.message(self.t_s, reason, self._calibrator.clicks)]
