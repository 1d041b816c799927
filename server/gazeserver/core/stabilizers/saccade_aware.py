"""A fixation mean that starts again at each saccade (after Kumar et al. 2008)."""

from math import dist, inf, radians

from gazeserver.core.geometry import FORWARD, unit
from gazeserver.core.stabilizers.base import GAP_S, Stabilizer, patience, towards
from gazeserver_protocol.messages import Quat, Vec3

SACCADE_DEG = 1.75
MEMORY_S = 1.5


class SaccadeAware(Stabilizer):
    def __init__(self, smoothness: float) -> None:
        self._saccade_rad = radians(SACCADE_DEG) * patience(smoothness) ** 0.5
        self._memory_s = MEMORY_S * patience(smoothness)
        self.reset()

    def reset(self) -> None:
        self._t_s = self._began_s = -inf
        self._mean = FORWARD

    def step(self, t_s: float, in_world: Vec3, in_head: Vec3, head_q: Quat, hurried: bool) -> Vec3:
        dt_s, self._t_s = t_s - self._t_s, t_s
        if dt_s > GAP_S or dist(in_world, self._mean) > self._saccade_rad:
            self._mean, self._began_s = in_world, t_s
        elif dt_s > 0.0:
            # Half the fixation's age weights the samples by a ramp, so the landing is soon forgotten.
            gain = dt_s / (min(self._memory_s, (t_s - self._began_s) / 2) + dt_s)
            self._mean = unit(towards(self._mean, in_world, gain))
        return self._mean
