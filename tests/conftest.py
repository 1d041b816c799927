import atexit
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from gazeserver.bench.lsl_loopback import confine_lsl

# liblsl multicasts unless told otherwise. Each test process also gets an LSL session of its own.
_LSL_FOLDER = tempfile.TemporaryDirectory()
atexit.register(_LSL_FOLDER.cleanup)
confine_lsl(Path(_LSL_FOLDER.name))
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def state_dir(tmp_path, monkeypatch):
    """Keeps every test away from the user's own keys and profiles."""
    monkeypatch.setenv("GAZESERVER_STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    return _no_skips_in_ci(report)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    return _no_skips_in_ci(report)


def _no_skips_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI may not skip: {report.longrepr}"
    return report
