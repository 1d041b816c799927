"""What a session asks of a calibrator."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

import numpy as np

from gazeserver.core.calibration.grid import NODES, Grid
from gazeserver.core.calibration.saved import MAX_PLACES, SavedCalibration
from gazeserver.core.calibration.settings import CalibrationSettings
from gazeserver.core.matching import Pair
from gazeserver.core.stored import Angles, Array

Lesson = Literal["learned", "slip", "batched", "outlier", "too_far", "no_calibrator"]


@dataclass
class Calibrator:
    clicks: int = 0
    places: list[Angles] = field(default_factory=list)
    errors_deg: list[float] = field(default_factory=list)
    weights: Array = field(default_factory=lambda: np.zeros((3, 2)))
    covariance: Array = field(default_factory=lambda: np.diag([9.0, 0.004, 0.004]))

    def learn(self, pair: Pair, error_deg: float, settings: CalibrationSettings) -> Lesson:
        self.errors_deg = [*self.errors_deg[-3:], error_deg]
        if settings.calibrator == "none":
            return "no_calibrator"
        if error_deg > 10:
            return "too_far"
        x = np.array([1.0, *pair.gaze])
        spread = self.covariance @ x
        gain = spread / (1 + x @ spread)
        self.weights = self.weights + np.outer(gain, np.subtract(pair.target, pair.gaze) - x @ self.weights)
        self.covariance = self.covariance - np.outer(gain, spread) + np.diag([0.05, 0, 0])
        self.clicks += 1
        self.places = [*self.places[1 - MAX_PLACES :], pair.gaze]
        return "learned"

    def expected_error_deg(self) -> float | None:
        return fmean(self.errors_deg) if len(self.errors_deg) >= 3 else None

    def grid(self) -> Grid:
        correction = np.column_stack([np.ones(len(NODES)), NODES]) @ self.weights
        return Grid(correction, np.full(len(NODES), 1.8 * (self.expected_error_deg() or 3.0)))

    def doubt(self) -> None:
        self.errors_deg = []

    def shift(self, by: Angles) -> None:
        self.weights[0] += by

    def adopt(self, saved: SavedCalibration) -> None:
        self.clicks, self.places = saved.clicks, list(saved.places_deg)
        self.weights = np.linalg.lstsq(np.column_stack([np.ones(len(NODES)), NODES]), saved.correction_deg)[0]
