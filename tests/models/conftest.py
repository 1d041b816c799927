import numpy as np
import pandas as pd
import pytest


def _directions(right_and_up_deg):
    right, up = np.radians(right_and_up_deg).T
    return np.c_[np.sin(right) * np.cos(up), np.sin(up), np.cos(right) * np.cos(up)]


@pytest.fixture
def jumps():
    """Makes a table of a noisy eye that reaches each new target 0.2 s late. Its only truth is `target_x/y/z`."""

    def make(targets_deg=((0, 0), (10, 0), (-5, 5)), hold_s=3.0, rate_hz=60, noise_deg=0.1, seed=0):
        t = np.arange(round(len(targets_deg) * hold_s * rate_hz)) / rate_hz
        shown, seen = (np.array(targets_deg)[(np.maximum(t - late, 0) // hold_s).astype(int)] for late in (0, 0.2))
        gaze = _directions(seen + np.random.default_rng(seed).normal(0, noise_deg, seen.shape))
        columns = ["t", "dir_x", "dir_y", "dir_z", "target_x", "target_y", "target_z"]
        return pd.DataFrame(np.c_[t, gaze, 3 * _directions(shown)], columns=columns)

    return make
