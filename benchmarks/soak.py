"""Eight hours of samples, unpaced, from headsets that come and go. Memory and latency must stay flat."""

import itertools
import random
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from gazeserver.bench import runs
from gazeserver.bench.load import RATE_HZ
from gazeserver.simulator.demo import demo_inputs
from gazeserver_protocol.client import Client
from gazeserver_protocol.conversation import answers

MESSAGES = list(demo_inputs())
LAP_S = MESSAGES[-1].t - MESSAGES[0].t + 1
VISITORS = 5


def endless():
    for lap in itertools.count():
        for index, message in enumerate(MESSAGES):
            counter = "seq" if message.type == "gaze" else "id"
            yield message.model_copy(update={counter: lap * len(MESSAGES) + index, "t": message.t + lap * LAP_S})


def visit(address, device_id, length):
    """Yields when it has sent a message, and again, with the round trip, when it has the answer."""
    with Client(address, device_id=device_id) as client:
        for message in itertools.islice(endless(), length):
            began_s = time.perf_counter()
            client.send(message)
            yield None
            while not answers(client.receive(), message):
                pass
            yield time.perf_counter() - began_s


def visitors(address, rng):
    """One in three is new; the others are known headsets whose app was restarted."""
    stem = rng.random()
    for number in itertools.count():
        yield from visit(address, f"{stem}-{number // 3}", rng.randrange(200, 8000))


def soak(hours):
    rng, total = random.Random(0), round(hours * 3600 * RATE_HZ)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(runs.server(["--max-headsets", "16", "--record", str(folder)], folder))
        address, process = f"127.0.0.1:{server.port}", psutil.Process(server.pid)
        headsets = [visit(address, "stays", total), *(visitors(address, rng) for _ in range(VISITORS))]
        print("hours     MB  files  p50 ms  p99 ms")
        for part in range(1, 9):
            trips_s = []
            for _ in range(total // 8 // len(headsets)):
                trips_s += filter(None, [next(headset) for headset in 2 * headsets])
            cuts_ms = [1e3 * cut for cut in statistics.quantiles(trips_s, n=100)]
            usage = f"{process.memory_info().rss / 1e6:7.1f}{len(process.open_files()):7}"
            print(f"{hours * part / 8:5.1f}{usage}{cuts_ms[49]:8.2f}{cuts_ms[98]:8.2f}", flush=True)
        for headset in headsets:
            headset.close()


if __name__ == "__main__":
    soak(float(sys.argv[1]) if sys.argv[1:] else 8.0)
