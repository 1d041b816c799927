"""What `gazeserver bench` leaves out: start-up, memory, the cost of recording, a flood next door, and a stall."""

import multiprocessing
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from gazeserver.bench import runs
from gazeserver.bench.load import RATE_HZ
from gazeserver.simulator.demo import demo_inputs
from gazeserver_protocol.client import Client
from gazeserver_protocol.codec import encode
from gazeserver_protocol.messages import Gaze

SAMPLES = [message for message in demo_inputs() if isinstance(message, Gaze)]
STALL_S = 2.0


def sample(seq):
    return SAMPLES[seq % len(SAMPLES)].model_copy(update={"seq": seq, "t": seq / RATE_HZ})


def start_and_memory(folder):
    launches_s = []
    for _ in range(5):
        began_s = time.perf_counter()
        with runs.server([], folder) as server, Client(f"127.0.0.1:{server.port}", device_id="first") as client:
            client.ask(sample(0))
            launches_s.append(time.perf_counter() - began_s)
    with runs.server([], folder) as server:
        idle_mb = psutil.Process(server.pid).memory_info().rss / 1e6
        runs.trips("zmq", 64, server.port, SAMPLES, 25)  # long enough to fill every buffer
        each_mb = (psutil.Process(server.pid).memory_info().rss / 1e6 - idle_mb) / 64
    print(f"first reply after {statistics.median(launches_s):.2f} s; {idle_mb:.0f} MB, and {each_mb:.2f} MB a headset")


def recording(folder):
    for count in (1, 64):
        ratios = []
        for _ in range(3):
            medians_ms = []
            for flags in ([], ["--record", str(folder / "recordings")]):
                with runs.server(flags, folder) as server:
                    medians_ms.append(runs.trips("zmq", count, server.port, SAMPLES, 4).p50_ms)
            ratios.append(medians_ms[1] / medians_ms[0])
        print(f"{count} headsets: median with recording / without: {statistics.median(ratios):.2f}")


def flood(port):
    """50,000 samples a second, never reading."""
    with Client(f"127.0.0.1:{port}", device_id="flooder") as client:
        frames = [encode(sample(seq)) for seq in range(400_000)]
        client.socket.sndtimeo = 5000
        for seq, frame in enumerate(frames):
            client.socket.send(frame)
            if seq % 50 == 0:
                time.sleep(0.001)


def beside_a_flood(folder):
    with runs.server([], folder) as server:
        alone = runs.trips("zmq", 1, server.port, SAMPLES, 4)
    with runs.server([], folder) as server:
        flooder, process = multiprocessing.Process(target=flood, args=(server.port,)), psutil.Process(server.pid)
        flooder.start()
        while process.cpu_percent(0.2) < 30 and flooder.is_alive():
            pass
        beside = runs.trips("zmq", 1, server.port, SAMPLES, 4)
        flooder.terminate()
    print(f"alone: {alone}\nbeside a flood: {beside}")


def after_a_stall(folder):
    """The samples of a stall arrive at once. How long until the newest is answered?"""
    waits_ms, burst = [], round(STALL_S * RATE_HZ)
    with runs.server([], folder) as server, Client(f"127.0.0.1:{server.port}", device_id="stalled") as client:
        for first in range(0, 5 * burst, burst):
            time.sleep(STALL_S)
            began_s = time.perf_counter()
            for seq in range(first, first + burst - 1):
                client.send(sample(seq))
            client.ask(sample(first + burst - 1))
            waits_ms.append(1e3 * (time.perf_counter() - began_s))
    print(f"fresh again after a {STALL_S:g} s stall: at worst {max(waits_ms):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for measure in (start_and_memory, recording, beside_a_flood, after_a_stall):
            measure(Path(scratch))
