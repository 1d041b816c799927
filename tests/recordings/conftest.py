import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation


@pytest.fixture
def table():
    """Six seconds at 90 Hz of a turning head whose eyes rest on a target for a second each, and click on it."""
    random = np.random.default_rng(0)
    t = np.arange(540) / 90
    head = Rotation.from_euler("yx", np.c_[40 + 15 * np.sin(t), 10 * np.cos(t)], degrees=True)
    head_p = np.c_[0.1 * np.sin(t), 1.6 + 0 * t, 0.3 + 0 * t]
    targets = random.uniform([1, 1.2, 2], [2, 2, 2.5], (6, 3))[t.astype(int)]
    direction = targets - head_p + random.normal(0, 0.002, targets.shape)
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    valid = (t < 2.2) | (t > 2.3)
    frame = pd.DataFrame({"t": t, "valid": valid})
    frame[["head_px", "head_py", "head_pz"]] = frame[["origin_x", "origin_y", "origin_z"]] = head_p
    frame[["head_qx", "head_qy", "head_qz", "head_qw"]] = head.as_quat()
    frame[["dir_x", "dir_y", "dir_z"]] = np.where(valid[:, None], direction, np.nan)
    frame[["click_x", "click_y", "click_z"]] = np.where((np.arange(540) % 90 == 80)[:, None], targets, np.nan)
    return frame
