"""Finding the fixation behind a click."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import hypot

import numpy as np

from gazeserver.core.geometry import angles_deg, to_head
from gazeserver.core.ring import HEAD_Q, ORIGIN, RAW, Ring
from gazeserver.core.stored import Angles, Array
from gazeserver_protocol.messages import Click

LATE_S = 0.3
"""A fixation counts if it ended no longer than this before the click."""
LOOK_S = 0.4
"""How much of a fixation's end is measured."""
MAX_ROWS = 24
MIN_RANGE_M = 0.01


@dataclass(slots=True, frozen=True)
class Pair:
    """Where the tracker said that the eye looked, uncorrected, and where the target was."""

    gaze: Angles
    target: Angles


def pairs_behind(click: Click, spans: Iterable[tuple[float, float]], ring: Ring) -> list[Pair]:
    """A pair for each fixation that the click may belong to, oldest first."""
    since_s = click.t - LATE_S
    found = []
    for start_s, end_s in spans:
        if end_s >= since_s and start_s < click.t:
            end_s = min(end_s, click.t)
            pair = measure(click, ring.between(max(start_s, end_s - LOOK_S), end_s))
            if pair:
                found.append(pair)
    return found


def measure(click: Click, rows: Array) -> Pair | None:
    """The median over the rows. The head may move, so the target is placed anew for each."""
    gazes, misses = [], []
    for row in rows[:: -(len(rows) // MAX_ROWS + 1)].tolist():
        x, y, z = (a - b for a, b in zip(click.target, row[ORIGIN], strict=True))
        if hypot(x, y, z) < MIN_RANGE_M:
            return None
        gaze, target = angles_deg(row[RAW]), angles_deg(to_head(row[HEAD_Q], (x, y, z)))
        gazes.append(gaze)
        misses.append((target[0] - gaze[0], target[1] - gaze[1]))
    if not gazes:
        return None
    (azimuth, elevation), (right, up) = np.median([gazes, misses], axis=1).tolist()
    return Pair((azimuth, elevation), (azimuth + right, elevation + up))
