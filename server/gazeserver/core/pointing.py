"""Whether the app should point with gaze."""

from dataclasses import dataclass

from gazeserver.core.stored import Size
from gazeserver_protocol.messages import Degrees, Pointing

TARGET_PER_THRESHOLD = 3.0
"""Online-EYE's game pairs targets 4.5° wide with a threshold of 1.5°."""
PAPER_SMALL_TARGET_DEG, PAPER_SMALL_THRESHOLD_DEG, PAPER_THRESHOLD_DEG = 3.0, 1.2, 1.5
OFF_PER_THRESHOLD = 1.3
AGAIN_PER_THRESHOLD = 0.75
"""A calibration that has failed its wearer once must do better to get gaze pointing back."""
LAST_PER_THRESHOLD = 0.67
"""Gaze pointing does not turn on straight after a worse click than this."""


@dataclass(slots=True, frozen=True)
class Verdict:
    """What a calibrator expects of the next click."""

    mean_deg: Size
    last_deg: Size = 0.0
    as_in_paper: bool = False
    """Compare it with the threshold and no more."""


def threshold_for(target_size_deg: float, *, as_in_paper: bool) -> float:
    if as_in_paper:
        return PAPER_SMALL_THRESHOLD_DEG if target_size_deg < PAPER_SMALL_TARGET_DEG else PAPER_THRESHOLD_DEG
    return target_size_deg / TARGET_PER_THRESHOLD


@dataclass(slots=True)
class PointingDecision:
    """Accuracy earns gaze pointing. The holds keep it off meanwhile, without forgetting that it was earned."""

    threshold_deg: Size
    asked_threshold_deg: Degrees | None = None
    target_size_deg: Degrees | None = None
    verdict: Verdict | None = None
    earned: bool = False
    fell: bool = False
    operator: bool = False
    manual: bool = False
    removed: bool = False
    lost: bool = False
    on: bool = False
    told: tuple[str, float] | None = None
    """The reason and the threshold that the client last heard."""

    def judge(self, verdict: Verdict | None) -> None:
        self.verdict = verdict
        if verdict is None:
            self.earned = self.fell = False
        elif verdict.as_in_paper:
            self.earned = verdict.mean_deg < self.threshold_deg
        elif self.earned:
            self.earned = verdict.mean_deg < self.threshold_deg * OFF_PER_THRESHOLD
            self.fell = not self.earned
        else:
            limit_deg = self.threshold_deg * (AGAIN_PER_THRESHOLD if self.fell else 1.0)
            self.earned = verdict.mean_deg < limit_deg and verdict.last_deg < self.threshold_deg * LAST_PER_THRESHOLD

    def set_threshold(self, default_deg: float, *, as_in_paper: bool) -> None:
        """From what the app has asked. What was earned under a looser threshold must meet the new one in full."""
        by_size_deg = self.target_size_deg and threshold_for(self.target_size_deg, as_in_paper=as_in_paper)
        threshold_deg = self.asked_threshold_deg or by_size_deg or default_deg
        self.earned &= threshold_deg >= self.threshold_deg
        self.fell &= threshold_deg == self.threshold_deg
        self.threshold_deg = threshold_deg
        self.judge(self.verdict)

    @property
    def reason(self) -> str:
        reasons = (
            (self.operator, "operator"),
            (self.manual, "manual"),
            (self.removed, "removed"),
            (self.verdict is None, "unproven"),
            (not self.earned, "inaccurate"),
            (self.lost, "tracking_lost"),
        )
        return next((reason for applies, reason in reasons if applies), "accurate")

    def message(self, t_s: float) -> Pointing:
        error_deg = self.verdict and self.verdict.mean_deg
        return Pointing(t=t_s, on=self.on, reason=self.reason, error_deg=error_deg, threshold_deg=self.threshold_deg)

    def news(self, t_s: float) -> list[Pointing]:
        """Apply what has changed, and say so."""
        now = self.reason, self.threshold_deg
        asked = self.asked_threshold_deg or self.target_size_deg
        if now == self.told or (self.told is None and now[0] == "unproven" and not asked):
            return []
        self.told, self.on = now, now[0] == "accurate"
        return [self.message(t_s)]
