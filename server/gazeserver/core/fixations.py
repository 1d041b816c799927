"""Streaming I-DT on timestamps, in the head's frame and the world's at once."""

from collections import deque
from dataclasses import dataclass, field
from math import degrees, dist, radians

from gazeserver.core.geometry import FORWARD, to_head, unit
from gazeserver_protocol.messages import Quat, Vec3

MIN_DURATION_S = 0.07
MAX_GAP_S = 0.4
REMEMBERED = 128


@dataclass(slots=True)
class Dwell:
    """A run of samples that stayed together. It is a fixation once it has an id."""

    start_s: float
    end_s: float
    in_head: Vec3
    in_world: Vec3
    count: int = 1
    head_scatter: float = 0.0
    world_scatter: float = 0.0
    id: int | None = None
    ended: bool = False

    def centre(self, head_q: Quat) -> Vec3:
        """The uncorrected centre as seen from the head now."""
        return unit(self.in_head if self.head_scatter < self.world_scatter else to_head(head_q, self.in_world))

    @property
    def dispersion_deg(self) -> float:
        return degrees((min(self.head_scatter, self.world_scatter) / self.count) ** 0.5)


@dataclass(slots=True)
class FixationDetector:
    dwell: Dwell | None = None
    latest: Dwell | None = None
    spans: deque[tuple[float, float]] = field(default_factory=deque)
    next_id: int = 0
    noise: float = radians(0.1)
    previous: Vec3 = FORWARD

    @property
    def fixating(self) -> bool:
        return self.dwell is not None and self.dwell.id is not None

    def step(self, t_s: float, in_head: Vec3, in_world: Vec3) -> Dwell | None:
        """The fixation that this sample made known or ended, if any."""
        dwell = self.dwell
        moved, self.previous = dist(in_head, self.previous), in_head
        if moved > 1e-5:
            self.noise *= 1.02 if moved > self.noise else 0.98
        if dwell is not None and t_s - dwell.end_s < MAX_GAP_S:
            head_gap, world_gap = dist(in_head, dwell.in_head), dist(in_world, dwell.in_world)
            if min(head_gap, world_gap) < min(0.007 + 3 * self.noise, 0.1):
                dwell.count += 1
                share = 1 / dwell.count
                dwell.in_head = _toward(dwell.in_head, in_head, share)
                dwell.in_world = _toward(dwell.in_world, in_world, share)
                dwell.head_scatter += head_gap * head_gap
                dwell.world_scatter += world_gap * world_gap
                dwell.end_s = t_s
                if dwell.id is None and t_s - dwell.start_s >= MIN_DURATION_S:
                    dwell.id, self.latest = self.next_id, dwell
                    self.next_id += 1
                    return dwell
                return None
        ended = self.end()
        self.dwell = Dwell(t_s, t_s, in_head, in_world)
        return ended

    def miss(self, t_s: float) -> Dwell | None:
        """An invalid sample ends the fixation once the gap is too long for a blink."""
        return self.end() if self.dwell is not None and t_s - self.dwell.end_s >= MAX_GAP_S else None

    def end(self) -> Dwell | None:
        dwell, self.dwell = self.dwell, None
        if dwell is None or dwell.id is None:
            return None
        dwell.ended, self.latest = True, dwell
        self.spans.append((dwell.start_s, dwell.end_s))
        if len(self.spans) > REMEMBERED:
            self.spans.popleft()
        return dwell

    def forget(self) -> Dwell | None:
        ended = self.end()
        self.spans.clear()
        self.latest = None
        return ended

    def recent(self) -> list[tuple[float, float]]:
        """The start and end of each remembered fixation, oldest first."""
        dwell = self.dwell
        return [*self.spans, *([(dwell.start_s, dwell.end_s)] if dwell and dwell.id is not None else [])]


def _toward(mean: Vec3, point: Vec3, share: float) -> Vec3:
    x, y, z = mean
    px, py, pz = point
    return x + share * (px - x), y + share * (py - y), z + share * (pz - z)
