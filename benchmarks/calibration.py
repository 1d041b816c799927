"""What a click and a gaze sample cost in the session, and that neither grows over 10,000 clicks."""

import statistics
import tracemalloc
from collections.abc import Iterator
from random import Random
from time import perf_counter

from gazeserver.core.geometry import IDENTITY, direction_at
from gazeserver.core.session import Session
from gazeserver.core.settings import CoreSettings
from gazeserver_protocol.messages import Click, Gaze

CLICKS, WINDOW, SAMPLES_PER_CLICK, RATE_HZ = 10_000, 1000, 36, 90
ORIGIN = (0.0, 0.0, 0.0)


def looks(count: int) -> Iterator[tuple[list[Gaze], Click]]:
    random = Random(0)
    for number in range(count):
        azimuth, elevation = random.uniform(-20, 20), random.uniform(-15, 15)
        seen = 1.05 * azimuth + random.gauss(2, 0.4), elevation + random.gauss(-1, 0.4)
        samples = [
            Gaze(
                seq=seq,
                t=seq / RATE_HZ,
                valid=True,
                origin=ORIGIN,
                dir=direction_at(*(random.gauss(angle, 0.1) for angle in seen)),
                head_p=ORIGIN,
                head_q=IDENTITY,
            )
            for seq in range(number * SAMPLES_PER_CLICK, (number + 1) * SAMPLES_PER_CLICK)
        ]
        yield samples, Click(id=number, t=samples[-1].t, target=direction_at(azimuth, elevation))


def timings(settings: CoreSettings) -> None:
    session, sample_us, click_us = Session(settings), [], []
    for samples, click in looks(CLICKS):
        began = perf_counter()
        for sample in samples:
            session.handle(sample)
        looked = perf_counter()
        session.handle(click)
        click_us.append(1e6 * (perf_counter() - looked))
        sample_us.append(1e6 * (looked - began) / len(samples))
    for name, costs in (("sample", sample_us), ("click", click_us)):
        first, last = statistics.median(costs[:WINDOW]), statistics.median(costs[-WINDOW:])
        print(f"{settings.calibrator:<11}{name:<7}{first:9.1f}{last:9.1f}{last / first:7.2f}")


def memory_kb(settings: CoreSettings, clicks: int) -> float:
    tracemalloc.start()
    session = Session(settings)
    for samples, click in looks(clicks):
        for message in (*samples, click):
            session.handle(message)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return held / 1000


if __name__ == "__main__":
    print(f"Median µs, without a stabilizer, over the first and the last {WINDOW} of {CLICKS} clicks")
    print(f"{'':<18}{'first':>9}{'last':>9}{'ratio':>7}")
    for calibrator in ("rls", "online-eye"):
        timings(CoreSettings(calibrator=calibrator, stabilizer="none"))
    for count in (300, 1000):
        print(f"A session holds {memory_kb(CoreSettings(stabilizer='none'), count):.0f} KB after {count} clicks")
