"""Whether the app should point with gaze."""

from dataclasses import dataclass

from gazeserver_protocol.messages import Configure, Pointing

DEGREES_OF_TARGET_PER_ERROR = 3.0
"""Online-EYE's game pairs targets 4.5° wide with a threshold of 1.5°."""


@dataclass(slots=True)
class PointingDecision:
    """Accuracy earns gaze pointing. The holds keep it off meanwhile, without forgetting that it was earned."""

    threshold_deg: float
    error_deg: float | None = None
    earned: bool = False
    operator: bool = False
    manual: bool = False
    removed: bool = False
    lost: bool = False
    on: bool = False
    told: tuple[str, float] | None = None

    def judge(self, error_deg: float | None, hysteresis: float) -> None:
        limit_deg = self.threshold_deg * (hysteresis if self.earned else 1.0)
        self.error_deg, self.earned = error_deg, error_deg is not None and error_deg < limit_deg

    def configure(self, wish: Configure, default_deg: float) -> None:
        by_size = wish.target_size_deg and wish.target_size_deg / DEGREES_OF_TARGET_PER_ERROR
        threshold_deg = wish.threshold_deg or by_size or default_deg
        if threshold_deg != self.threshold_deg:
            self.threshold_deg = threshold_deg
            self.judge(self.error_deg, hysteresis=1.0)

    @property
    def reason(self) -> str:
        reasons = (
            (self.operator, "operator"),
            (self.manual, "manual"),
            (self.removed, "removed"),
            (self.error_deg is None, "unproven"),
            (not self.earned, "inaccurate"),
            (self.lost, "tracking_lost"),
        )
        return next((reason for applies, reason in reasons if applies), "accurate")

    def message(self, t_s: float) -> Pointing:
        return Pointing(
            t=t_s, on=self.on, reason=self.reason, error_deg=self.error_deg, threshold_deg=self.threshold_deg
        )

    def news(self, t_s: float) -> list[Pointing]:
        """Apply what has changed, and say so."""
        now = self.reason, self.threshold_deg
        if now == self.told or (self.told is None and now[0] == "unproven"):
            return []
        self.told, self.on = now, now[0] == "accurate"
        return [self.message(t_s)]
