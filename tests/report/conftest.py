import numpy as np
import pandas as pd
import pytest

from gazeserver.core.geometry import direction_at

GRID = [(azimuth, elevation) for elevation in (-10, 0, 10) for azimuth in (-10, 0, 10)]


def held_targets(places=GRID, *, offset_deg=0.0, noise_deg=0.05, clicked=True, ids=None, rate_hz=90, seed=0):
    """A second on each target, through a tracker that reads `offset_deg` too high. A click falls in its middle."""
    rows = len(places) * rate_hz
    targets = np.repeat(np.array(places, float), rate_hz, axis=0)
    seen = targets + np.array([0, offset_deg]) + np.random.default_rng(seed).normal(0, noise_deg, (rows, 2))
    table = pd.DataFrame([direction_at(*angles) for angles in seen], columns=["dir_x", "dir_y", "dir_z"])
    table["t"] = np.arange(rows) / rate_hz
    table["target_id"] = np.repeat(ids or range(len(places)), rate_hz)
    table["phase"] = np.where(table.index % rate_hz < rate_hz // 10, "acquire", "hold")
    table[["target_x", "target_y", "target_z"]] = [2 * np.array(direction_at(*angles)) for angles in targets]
    for axis in "xyz":
        table[f"click_{axis}"] = table[f"target_{axis}"].where(clicked & (table.index % rate_hz == rate_hz // 2))
    return table


@pytest.fixture(scope="session")
def held():
    return held_targets


@pytest.fixture
def saved(tmp_path):
    def save(table, name="one.parquet"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        table.to_parquet(path)
        return path

    return save
