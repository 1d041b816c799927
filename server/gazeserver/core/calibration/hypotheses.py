"""Several RLS filters side by side, each with its own reading of the latest clicks.

One click that misses may be a stray or the first after a slip, and only later clicks tell which. So each filter
splits four ways at each click, and the likeliest are kept: a Gaussian-sum filter.
"""

from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np

from gazeserver.core.calibration.prior import (
    BASIS,
    OFFSETS,
    PRIOR_CHANCES,
    PRIORS,
    REFIT,
    SHAPES,
    SLIP,
    WEIGHTS,
    design,
)
from gazeserver.core.matching import Pair
from gazeserver.core.stored import Angles, Array, expect_shape

KEPT = 8
STEADY, SLIPPED, REFITTED, STRAY = range(4)
STRAY_CHANCE, STRAY_DEG = 0.12, 6.0
REFIT_SHARE = 0.2
FREEDOM = 6.0
"""Of the Student's t that a click's error follows."""
NOISE_DEG, NOISE_CLICKS, NOISE_DECAY, MIN_NOISE_DEG = 0.38, 3.0, 0.95, 0.1
NOISE_GAIN = 1.3
"""The t's weights and the stray reading both hide large errors from the noise estimate."""
NOISE_DOUBLES_AT_DEG = 20.0
"""Trackers are noisier away from the centre."""
GLANCE_DEG2_S = 0.07
"""A short fixation is a poor measurement."""
_ADDED = np.array([0 * SLIP, SLIP, REFIT])
_ADDED_DIAGONAL = np.array([np.diag(added)[:SHAPES] for added in _ADDED])
_DIAGONAL = np.arange(WEIGHTS)
_INVERSE_BASIS = np.linalg.pinv(BASIS)


@dataclass
class Hypotheses:
    """Each array has one row for each filter, the likeliest first."""

    log_chance: Array = field(default_factory=lambda: np.log(PRIOR_CHANCES[::-1]))
    prior: Array = field(default_factory=lambda: np.array([1.0, 0.0]))
    """An index into PRIORS."""
    weights: Array = field(default_factory=lambda: np.zeros((2, WEIGHTS)))
    covariance: Array = field(default_factory=lambda: PRIORS[::-1].copy())
    noise_deg2: Array = field(default_factory=lambda: np.full(2, NOISE_DEG**2))
    noise_clicks: Array = field(default_factory=lambda: np.full(2, NOISE_CLICKS))
    since_slip: Array = field(default_factory=lambda: np.full(2, 1e3))
    """In clicks."""

    def __post_init__(self) -> None:
        count = self.log_chance.size
        for part in fields(self):
            tail = {"weights": (WEIGHTS,), "covariance": (WEIGHTS, WEIGHTS)}.get(part.name, ())
            expect_shape(getattr(self, part.name), count, *tail)
        if not (
            0 < count <= KEPT
            and abs(self.log_chance.max()) < 10
            and set(self.prior.tolist()) <= {0, 1}
            and min(self.noise_deg2.min(), self.noise_clicks.min()) > 0
            and np.linalg.eigvalsh(self.covariance).min() > -1e-9
        ):
            raise ValueError("is not a state that a filter can reach")

    @classmethod
    def fitted(cls, correction_deg: Array, places: list[Angles]) -> Self:
        """One filter that holds this correction, and is as sure of it as clicks at these places would make it."""
        seen = np.concatenate([np.zeros((0, WEIGHTS)), *map(design, places)])
        covariance = np.linalg.inv(np.linalg.inv(PRIORS[1]) + seen.T @ seen)
        return cls(
            log_chance=np.zeros(1),
            prior=np.ones(1),
            weights=(_INVERSE_BASIS @ correction_deg).T.reshape(1, WEIGHTS),
            covariance=(covariance + covariance.T)[None] / 2,
            noise_deg2=np.array([NOISE_DEG**2]),
            noise_clicks=np.array([NOISE_CLICKS]),
            since_slip=np.array([1e3]),
        )

    def correction_deg(self) -> Array:
        """Squaring the chances leans toward the likeliest filter: halfway between two readings fits neither."""
        share = np.exp(2 * self.log_chance)
        correction: Array = BASIS @ (share @ self.weights / share.sum()).reshape(2, SHAPES).T
        return correction

    def variance_deg2(self) -> Array:
        covariance = (np.exp(self.log_chance) @ self.covariance.reshape(-1, WEIGHTS**2)).reshape(WEIGHTS, WEIGHTS)
        per_axis = (covariance[:SHAPES, :SHAPES] + covariance[SHAPES:, SHAPES:]) / 2
        variance: Array = ((BASIS @ per_axis) * BASIS).sum(axis=1)
        return variance

    def recentre(self, pair: Pair) -> None:
        self.weights[:, OFFSETS] += np.subtract(pair.target, pair.gaze) - self.weights @ design(pair.gaze).T

    def forget(self, factor: float) -> None:
        """Fade toward the prior, not toward ignorance, so that what no click excites stays anchored."""
        self.covariance *= factor
        self.covariance += ((1 - factor) * PRIORS)[self.prior.astype(int)]

    def update(self, pair: Pair, slip_chance: float) -> tuple[Array, float]:
        """Learn from a click. Returns each reading's chance, and the variance there had been, over the noise's."""
        miss = np.subtract(pair.target, pair.gaze)
        rows = design(self._denoised(pair, miss))
        errors = miss - self.weights @ rows.T
        spread = rows @ self.covariance
        unsure = spread @ rows.T
        chance = np.exp(self.log_chance)
        ignorance = chance @ (unsure[:, 0, 0] + unsure[:, 1, 1]) / (2 * chance @ self.noise_deg2)

        # Rows are filters, and columns the three readings in which the wearer looked at the target.
        eccentricity = (pair.target[0] ** 2 + pair.target[1] ** 2) / NOISE_DOUBLES_AT_DEG**2
        noise = self.noise_deg2 * (1 + eccentricity) + GLANCE_DEG2_S / (pair.duration_s + 0.02)
        added = _ADDED_DIAGONAL @ rows[0, :SHAPES] ** 2
        loose = added + noise[:, None]
        xx, xy, yy = unsure[:, 0, :1] + loose, unsure[:, 0, 1:], unsure[:, 1, 1:] + loose
        x, y = errors[:, :1], errors[:, 1:]
        determinant = xx * yy - xy * xy
        distance2 = (yy * x * x - 2 * xy * x * y + xx * y * y) / determinant
        looked = (1 - STRAY_CHANCE) * np.array(
            [1 - slip_chance, slip_chance * (1 - REFIT_SHARE), slip_chance * REFIT_SHARE]
        )
        stray_deg2 = STRAY_DEG**2 + unsure[:, 0, :1]
        density = np.hstack(
            [
                looked / np.sqrt(determinant) * (1 + distance2 / FREEDOM) ** (-FREEDOM / 2 - 1),
                STRAY_CHANCE / stray_deg2 / (1 + (x * x + y * y) / (2 * stray_deg2)) ** 2,
            ]
        )
        scores = (self.log_chance[:, None] + np.log(density)).ravel()
        kept = _survivors(scores.tolist())
        parent, reading = np.divmod(kept, 4)
        chance = np.exp(scores[kept] - scores[kept[0]]) + 1e-30
        chance /= chance.sum()

        # The RLS step, in which Student's t turns a large error into large noise. A stray click has no gain.
        learns, column = reading != STRAY, reading % STRAY
        distance2 = distance2[parent, column]
        trust = (FREEDOM + 2) / (FREEDOM + distance2)
        spread = spread[parent] + (rows @ _ADDED)[column]
        total = unsure[parent] + (added[column] + noise[parent] / trust)[:, None, None] * np.eye(2)
        gain = (np.linalg.inv(total) @ spread) * learns[:, None, None]
        self.weights = self.weights[parent] + (errors[parent, None] @ gain)[:, 0]
        self.covariance = self.covariance[parent]
        self.covariance -= spread.mT @ gain
        self.covariance[:, _DIAGONAL, _DIAGONAL] += _ADDED[:, _DIAGONAL, _DIAGONAL][column]

        self.noise_clicks = np.where(learns, NOISE_DECAY * self.noise_clicks[parent] + 1, self.noise_clicks[parent])
        growth = 1 + learns * (NOISE_GAIN * trust * distance2 / 2 - 1) / self.noise_clicks
        self.noise_deg2 = (self.noise_deg2[parent] * growth).clip(MIN_NOISE_DEG**2, STRAY_DEG**2)
        self.since_slip = np.where(column > 0, 0, np.minimum(self.since_slip[parent] + 1, 1e3))
        self.prior, self.log_chance = self.prior[parent], np.log(chance)
        return np.bincount(reading, chance, 4).astype(float), float(ignorance)

    def _denoised(self, pair: Pair, miss: Array) -> Angles:
        """The gaze without the part of its error that is noise.

        That noise is in the miss too. Left in, clicks on one button would teach that all gaze near it means it.
        """
        rows, noise_deg2 = design(pair.gaze), self.noise_deg2[0]
        unsure_deg2 = ((rows @ self.covariance[0]) * rows).sum() / 2
        x, y = ((miss - rows @ self.weights[0]) * (noise_deg2 / (noise_deg2 + unsure_deg2))).tolist()
        share = 1 / max(1.0, ((x * x + y * y) / (9 * noise_deg2)) ** 0.5)
        return pair.gaze[0] + share * x, pair.gaze[1] + share * y


def _survivors(scores: list[float]) -> list[int]:
    """The best of each reading, so that a slip is never crowded out before the next click, and the best of the rest."""
    ranked = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
    champions = set({branch % 4: branch for branch in reversed(ranked)}.values())
    others = [branch for branch in ranked if branch not in champions][: KEPT - 4]
    return [branch for branch in ranked if branch in champions or branch in others]
