"""What is counted for one headset. Counting is on the hot path; summing up is left to whoever asks."""

from bisect import bisect_left
from collections import Counter, deque

from gazeserver.core.inputs import Shed
from gazeserver_protocol.messages import Gaze

LATENCY_BOUNDS_S = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, float("inf"))
_RECENT = 512


class Stats:
    def __init__(self) -> None:
        self.samples = 0
        self.invalid = 0
        self.missing = 0  # gaps in `seq`: dropped by the client or on the way
        self.dropped = 0  # over the rate limit, or under hopeless load
        self.unsent = 0  # replies dropped because the client was not reading
        self.shed = [0] * len(Shed)
        self.errors: Counter[str] = Counter()
        self.latency_counts = [0] * len(LATENCY_BOUNDS_S)
        self.latency_sum_s = 0.0
        self.recent_latencies_s: deque[float] = deque(maxlen=_RECENT)  # from arrival to reply
        self.recent_arrivals_s: deque[float] = deque(maxlen=_RECENT)  # on `time.perf_counter`
        self._seq: int | None = None

    def count(self, gaze: Gaze, valid: bool, shed: Shed, arrived_s: float, latency_s: float) -> None:
        self.samples += 1
        self.invalid += not valid
        if self._seq is not None and gaze.seq > self._seq:
            self.missing += gaze.seq - self._seq - 1
        self._seq = gaze.seq
        self.shed[shed] += 1
        self.recent_arrivals_s.append(arrived_s)
        if shed is not Shed.REPLY:
            self.latency_counts[bisect_left(LATENCY_BOUNDS_S, latency_s)] += 1
            self.latency_sum_s += latency_s
            self.recent_latencies_s.append(latency_s)
