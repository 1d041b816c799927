import math
from itertools import groupby, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeserver.core.geometry import FORWARD, angle_between_deg, angles_deg, to_head, to_world
from gazeserver.simulator.impairments import MAX_PAUSE_S, Impairments, delayed, impaired, timed
from gazeserver_protocol.messages import Click, Gaze


def still(count, head_q=(0, 0, 0, 1)):
    pose = {"origin": (0, 0, 0), "dir": to_world(head_q, FORWARD), "head_p": (0, 0, 0), "head_q": head_q}
    return [Gaze(seq=seq, t=100 + seq / 90, valid=True, **pose) for seq in range(count)]


def spoilt(messages, **faults):
    return [message for _, message in impaired(timed(messages), Impairments(**faults))]


@given(st.tuples(*[st.floats(-1, 1)] * 4).filter(lambda q: math.hypot(*q) > 0.1), st.integers())
def test_a_miscalibration_has_its_size_and_stays_with_the_head(quaternion, seed):
    head_q = tuple(part / math.hypot(*quaternion) for part in quaternion)
    (ahead,), (turned,) = (spoilt(still(1, q), miscalibration_deg=3, seed=seed) for q in ((0, 0, 0, 1), head_q))
    assert angle_between_deg(ahead.dir, FORWARD) == pytest.approx(3, abs=0.01)
    assert to_head(head_q, turned.dir) == pytest.approx(ahead.dir)


def test_a_slip_comes_at_its_time():
    offsets = [angle_between_deg(gaze.dir, FORWARD) for gaze in spoilt(still(180), slip_deg=2, slip_at_s=1)]
    assert offsets == pytest.approx([0] * 90 + [2] * 90, abs=0.01)


def test_noise_has_its_sd_on_each_axis():
    angles = np.array([angles_deg(gaze.dir) for gaze in spoilt(still(4000), noise_deg=0.5)])
    assert angles.std(axis=0) == pytest.approx([0.5, 0.5], rel=0.05)


def test_blinks_come_at_their_rate_and_last_like_real_ones():
    gazes = spoilt(still(90 * 300), blinks_per_min=20)
    blinks_s = [len(list(run)) / 90 for valid, run in groupby(gazes, lambda gaze: gaze.valid) if not valid]
    assert len(blinks_s) == pytest.approx(100, abs=30)
    assert np.median(blinks_s) == pytest.approx(0.2, abs=0.04)


def test_loss_takes_its_share_of_gaze_and_no_click():
    messages = [message for gaze in still(2000) for message in (gaze, Click(id=gaze.seq, t=gaze.t, target=FORWARD))]
    kinds = [message.type for message in spoilt(messages, loss_percent=25)]
    assert kinds.count("click") == 2000
    assert kinds.count("gaze") == pytest.approx(1500, abs=80)


def test_the_seed_decides_and_one_fault_leaves_another_alone():
    noisy = spoilt(still(200), noise_deg=1, seed=4)
    assert noisy == spoilt(still(200), noise_deg=1, seed=4) != spoilt(still(200), noise_deg=1, seed=5)
    assert all(gaze == noisy[gaze.seq] for gaze in spoilt(still(200), noise_deg=1, loss_percent=30, seed=4))


@pytest.mark.parametrize("broken", [{"dir": (0, 0, 0)}, {"head_q": (0, 0, 0, 0)}, {"dir": (math.inf, 0, 1)}])
def test_a_broken_sample_is_not_mended(broken):
    gaze = still(1)[0].model_copy(update=broken)
    assert spoilt([gaze], miscalibration_deg=3) == [gaze]


def test_delay_and_jitter_hold_messages_back_in_order():
    steps = list(delayed(timed(still(900)), Impairments(delay_ms=30, jitter_ms=10), speed=2))
    assert all(earlier[0] <= later[0] for earlier, later in pairwise(steps))
    assert all(due_s == pytest.approx(at_s / 2 + added_s) for due_s, added_s, (at_s, _) in steps)
    added_ms = [1e3 * added_s for _, added_s, _ in steps]
    assert min(added_ms) >= 30
    assert 39 < np.mean(added_ms) < 50


@given(st.lists(st.floats(-1e12, 1e12), min_size=2, max_size=30))
def test_no_timestamp_turns_playing_time_back_or_stalls_it(times):
    (gaze,) = still(1)
    played_s = [at_s for at_s, _ in timed(gaze.model_copy(update={"t": t}) for t in times)]
    assert all(0 <= later - earlier <= MAX_PAUSE_S + 1e-9 for earlier, later in pairwise(played_s))
