"""Precision, and the lag that buys it."""

from itertools import pairwise

import numpy as np

from gazeserver.recordings.layout import Array
from gazeserver.report.trace import Gaze, Trace

WINDOW_S = 0.2
"""SD grows with the window, so one length for all keeps people and devices comparable."""
MIN_WINDOW_SAMPLES = 4
MIN_SACCADE_DEG, MAX_SACCADE_S = 3.0, 0.2
ARRIVED_SHARE, MAX_LAG_S = 0.75, 0.5


class Windows:
    """Stretches of steady looking, chosen on the raw gaze so that every condition is measured on the same rows."""

    def __init__(self, trace: Trace, spans: list[tuple[int, int]]) -> None:
        window = np.full(len(trace.valid), -1)
        count = 0
        for start, stop in spans:
            within = ((trace.elapsed_s[start:stop] - trace.elapsed_s[start]) / WINDOW_S + 1e-6).astype(int)
            within = np.cumsum(np.diff(within, prepend=0) > 0)
            # The span's last window is cut short.
            window[start:stop] = np.where(within < within[-1], count + within, -1)
            count += within[-1]
        counted = window >= 0
        whole = np.bincount(window[counted & ~trace.valid], minlength=count) == 0
        enough = np.bincount(window[counted & trace.new], minlength=count) >= MIN_WINDOW_SAMPLES
        # A repeated sample is a step of zero that the tracker never measured.
        self.rows = np.flatnonzero(counted & trace.new & np.append(whole & enough, False)[window])
        self.window = np.unique(window[self.rows], return_inverse=True)[1]
        self._sizes = np.bincount(self.window)
        in_world_sd, in_head_sd = (self._sd_deg(frame[:, self.rows]) for frame in trace.raw)
        self._held_in_head = (in_head_sd < in_world_sd)[self.window]

    def precision_deg(self, gaze: Gaze) -> tuple[Array, Array]:
        """Each window's RMS sample-to-sample distance and SD, in whichever frame the eye was holding."""
        points = np.where(self._held_in_head, gaze.in_head[:, self.rows], gaze.in_world[:, self.rows])
        inside = np.diff(self.window) == 0
        squares = (np.diff(points)[:, inside] ** 2).sum(axis=0)
        return self._root_mean_deg(self.window[1:][inside], squares), self._sd_deg(points)

    def _sd_deg(self, points: Array) -> Array:
        centres = np.array([np.bincount(self.window, axis) for axis in points]) / self._sizes
        return self._root_mean_deg(self.window, ((points - centres[:, self.window]) ** 2).sum(axis=0))

    def _root_mean_deg(self, window: Array, squares: Array) -> Array:
        # n samples have n - 1 steps, and as many degrees of freedom.
        return np.asarray(np.degrees(np.sqrt(np.bincount(window, squares) / (self._sizes - 1))))


class Saccades:
    """Jumps of the raw gaze from one fixation straight to the next."""

    def __init__(self, trace: Trace, fixations: list[tuple[int, int]]) -> None:
        self._elapsed_s, raw = trace.elapsed_s, trace.raw.in_world
        self._jumps: list[tuple[slice, Array]] = []
        for (_, left), (landed, stop) in pairwise(fixations):
            jump, began_s = raw[:, landed] - raw[:, left - 1], self._elapsed_s[left - 1]
            rows = slice(left - 1, min(stop, int(np.searchsorted(self._elapsed_s, began_s + MAX_LAG_S))))
            quick = self._elapsed_s[landed] - began_s <= MAX_SACCADE_S
            if quick and np.degrees(np.linalg.norm(jump)) >= MIN_SACCADE_DEG and trace.valid[rows].all():
                self._jumps.append((rows, jump / (jump @ jump)))
        self._raw_s = self._arrivals_s(raw)

    def lags_ms(self, gaze: Gaze) -> Array:
        return np.asarray(1e3 * (self._arrivals_s(gaze.in_world) - self._raw_s))

    def _arrivals_s(self, directions: Array) -> Array:
        arrivals_s = []
        for rows, ruler in self._jumps:
            # From the signal's own starting point, so that a calibration's offset does not count.
            along = ruler @ directions[:, rows]
            arrived = along - along[0] >= ARRIVED_SHARE
            arrivals_s.append(self._elapsed_s[rows][arrived.argmax() if arrived.any() else -1])
        return np.array(arrivals_s)
