"""`gazeserver report` beside `gazeserver process`, on people made by repeating the demo's recording.

python benchmarks/report.py [PEOPLE] [MINUTES]
"""

import math
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import gazeserver


def run(*arguments: object) -> float:
    began_s, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "gazeserver", *map(str, arguments)], check=True, capture_output=True)
    wall_s, after = time.perf_counter() - began_s, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{arguments[0]:<8}{wall_s:7.1f} s, {cpu_s:7.1f} s of CPU, largest process {after.ru_maxrss // 1024} MB")
    return cpu_s


def main(people: int = 24, minutes: int = 60) -> None:
    demo = pd.read_parquet(gazeserver.DEMO)
    turn_s = math.ceil(demo["t"].iloc[-1])
    turns = (demo.assign(t=demo["t"] + start_s) for start_s in range(0, 60 * minutes, turn_s))
    table = pd.concat(turns).query("t < 60 * @minutes")
    print(f"{people} people, {minutes} min and {len(table):,} rows each")
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"p{number}.parquet") for number in range(people)]
        for path in files:
            table.to_parquet(path, index=False)
        process_s, report_s = (run(name, *files, "--out-dir", Path(folder, name)) for name in ("process", "report"))
        sizes = (f"{path.name} {path.stat().st_size / 1e6:.1f} MB" for path in Path(folder, "report").iterdir())
        print(f"report takes {report_s / process_s:.2f} times the CPU of process, and writes {', '.join(sizes)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
