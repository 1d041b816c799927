"""What becomes of a click: it is matched, scored, and only then learned from."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from gazeserver.core import matching
from gazeserver.core.calibration.base import Lesson
from gazeserver.core.calibration.settings import CalibrationSettings
from gazeserver.core.matching import Pair
from gazeserver.core.tracker import Tracker
from gazeserver.core.wearer import Wearer
from gazeserver_protocol.messages import Click, ClickOutcome

REMEMBERED = 128
"""A click that comes again after this many others is older than the ring, so it is not learned from twice."""
FAKEABLE_DEG = 0.75
"""Someone who aims with gaze can make any calibration look this good."""


@dataclass
class Clicks:
    outcomes: Annotated[list[ClickOutcome], Field(max_length=REMEMBERED)] = field(default_factory=list)

    def outcome_of(self, click: Click) -> ClickOutcome | None:
        return next((outcome for outcome in self.outcomes if outcome.id == click.id), None)

    def take(
        self, click: Click, tracker: Tracker, wearer: Wearer, settings: CalibrationSettings
    ) -> tuple[ClickOutcome, str]:
        """The outcome, and the reason to give if the calibration has changed."""
        by_gaze = click.pointer == "gaze" and settings.calibrator != "online-eye"
        pair = None if click.moving else self._match(click, tracker, settings, by_gaze and click.learn)
        change = "click"
        if pair is None:
            seen = len(tracker.ring.between(click.t - matching.LATE_S, click.t))
            reason = "moving_target" if click.moving else "no_fixation" if seen else "no_gaze"
            outcome = ClickOutcome(id=click.id, t=click.t, used=False, reason=reason)
        else:
            reason, error_deg = "do_not_learn", pair.error_deg(tracker.grid)
            if click.learn and by_gaze:
                reason = _learn_from_gaze(pair, error_deg, wearer, settings)
            elif click.learn:
                wearer.gaze_clicks, score_deg = 0, error_deg
                if wearer.try_aside(pair, settings):
                    change, score_deg = "restored", pair.error_deg(wearer.learned.calibrator(settings).grid())
                reason = wearer.learned.calibrator(settings).learn(pair, score_deg, settings)
            if reason == "slip":
                reason, change = "learned", "slip"
            outcome = ClickOutcome(
                id=click.id,
                t=click.t,
                used=reason in ("learned", "batched"),
                reason=reason,
                error_deg=error_deg,
                raw_error_deg=pair.error_deg(),
                target_deg=pair.target,
                gaze_deg=tracker.grid.correct(pair.gaze),
            )
        if by_gaze and click.learn:
            wearer.gaze_clicks += 1
            if wearer.gaze_clicks == settings.recheck_clicks:
                wearer.learned.calibrator(settings).doubt()
                wearer.gaze_clicks, change = 0, "doubted"
        self.outcomes.append(outcome)
        del self.outcomes[:-REMEMBERED]
        return outcome, change

    def _match(self, click: Click, tracker: Tracker, settings: CalibrationSettings, by_gaze: bool) -> Pair | None:
        ring, grid = tracker.ring, tracker.grid
        if settings.calibrator == "online-eye":
            return matching.as_in_paper(click, ring, grid)
        fixations = tracker.state.fixations.recent()
        previous_s = self.outcomes[-1].t if self.outcomes and self.outcomes[-1].t < click.t else -float("inf")
        landed = matching.landing(click, fixations, ring, grid, previous_s) if by_gaze else None
        return landed or matching.likeliest(click, fixations, ring, grid)


def _learn_from_gaze(pair: Pair, error_deg: float, wearer: Wearer, settings: CalibrationSettings) -> Lesson:
    """A hit may come from aiming off, so it teaches nothing and cannot earn gaze pointing. A miss is honest."""
    calibrator = wearer.learned.calibrator(settings)
    proven = calibrator.accuracy.clicks
    lesson: Lesson = "gaze_biased"
    if error_deg > FAKEABLE_DEG:
        lesson = calibrator.learn(pair, error_deg, settings)
    elif calibrator.verdict() is not None:
        calibrator.accuracy.observe(min(FAKEABLE_DEG, calibrator.accuracy.typical_deg))
    calibrator.accuracy.clicks = proven
    return lesson
