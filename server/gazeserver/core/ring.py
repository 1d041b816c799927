"""The recent valid samples of one headset."""

import struct

import numpy as np
from numpy.typing import NDArray

from gazeserver_protocol.messages import Quat, Vec3

HISTORY_S = 10.0
MAX_RATE_HZ = 2000

# Columns. RAW is the tracker's direction and CALIBRATED the corrected one, both in the head's frame.
T, RAW, CALIBRATED, ORIGIN, HEAD_Q = 0, slice(1, 4), slice(4, 7), slice(7, 10), slice(10, 14)
_COLUMNS = 14
_ROW = struct.Struct(f"{_COLUMNS}d")


class Ring:
    """Preallocated for 10 s at 200 Hz. A faster tracker doubles it until it holds 10 s."""

    def __init__(self) -> None:
        self._rows = np.zeros((2048, _COLUMNS))
        self.clear()

    def clear(self) -> None:
        self._next = 0
        self._wrapped = False

    def __len__(self) -> int:
        return len(self._rows) if self._wrapped else self._next

    def append(self, t_s: float, raw: Vec3, calibrated: Vec3, origin: Vec3, head_q: Quat) -> None:
        rows = self._rows
        _ROW.pack_into(rows.data, self._next * _ROW.size, t_s, *raw, *calibrated, *origin, *head_q)
        self._next += 1
        if self._next < len(rows):
            return
        if t_s - rows[0, T] < HISTORY_S and len(rows) < HISTORY_S * MAX_RATE_HZ:
            self._rows, self._wrapped = np.concatenate([rows, np.zeros_like(rows)]), False
        else:
            self._next, self._wrapped = 0, True

    def between(self, start_s: float, end_s: float) -> NDArray[np.float64]:
        """A copy of the rows with `start_s <= t <= end_s`, oldest first."""
        older = self._rows[self._next :] if self._wrapped else self._rows[:0]
        parts = []
        for part in (older, self._rows[: self._next]):
            times = part[:, T]
            parts.append(part[times.searchsorted(start_s) : times.searchsorted(end_s, "right")])
        return np.concatenate(parts)
