import pytest

from core.rig import ORIGIN, Rig
from gazeserver.core.geometry import direction_at

BOTH = pytest.mark.parametrize("calibrator", ["rls", "online-eye"])


def test_a_click_is_scored_before_it_is_learned_from():
    rig = Rig()
    first = rig.select((0, 0))
    assert first.reason == "learned" and first.used
    assert (first.error_deg, first.raw_error_deg) == pytest.approx((3, 3), abs=0.1)
    assert first.gaze_deg == pytest.approx((2.4, -1.8), abs=0.1)
    second = rig.select((1, 1))
    assert second.error_deg < 0.6 and second.raw_error_deg == pytest.approx(3, abs=0.1)


def test_a_repeated_id_gets_the_same_outcome_and_nothing_else():
    rig = Rig()
    outcome, click = rig.select((0, 0), id="a"), rig.sent[-1]
    rig.practise(3)
    assert rig.send(click) == [outcome]


@BOTH
def test_a_late_click_finds_the_fixation_that_the_eye_has_left(calibrator):
    rig = Rig(offset=(1, 0), calibrator=calibrator)
    rig.look((0, 0), 0.5)
    rig.look((12, 0), 0.2)
    assert rig.click((0, 0)).error_deg == pytest.approx(1, abs=0.1)


@BOTH
def test_a_fixation_that_ended_before_the_hover_does_not_count(calibrator):
    rig = Rig(offset=(0, 0), calibrator=calibrator)
    rig.look((0, 0), 0.5)
    rig.look((2, 0), 0.25)
    assert rig.click((0, 0), hover_t=rig.t - 0.2, learn=False).error_deg == pytest.approx(2, abs=0.1)
    assert rig.click((0, 0), learn=False).error_deg < 0.1


@pytest.mark.parametrize("delay_s", [-0.05, 5.0])
def test_a_click_looks_back_by_its_own_time(delay_s):
    rig = Rig(offset=(1, 0))
    rig.look((5, 0))
    clicked = rig.t - min(delay_s, 0)
    for step in range(int(delay_s * 2)):
        rig.look((-10, step), 0.5)
    assert rig.click((5, 0), t=clicked).error_deg == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("head_locked", [False, True])
def test_the_target_is_placed_for_each_sample_while_the_head_turns(head_locked):
    rig = Rig(offset=(1, 0))
    for yaw_deg in range(30):
        rig.send(rig.gaze((0 if head_locked else -yaw_deg, 0), yaw_deg))
    outcome = rig.click((29 if head_locked else 0, 0), head_locked=head_locked)
    assert outcome.error_deg == pytest.approx(1, abs=0.1)


@BOTH
@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"t": 99.0}, "no_gaze"),
        ({"t": -1e12}, "no_gaze"),
        ({"moving": True}, "moving_target"),
        ({"learn": False}, "do_not_learn"),
        ({"target": direction_at(179, 0)}, "too_far"),
        ({"target": ORIGIN}, "no_fixation"),
    ],
)
def test_a_useless_click_gets_its_reason_and_changes_nothing(calibrator, changes, reason):
    rig = Rig(calibrator=calibrator)
    rig.look((9, 9))
    outcome = rig.select((0, 0), **changes)
    assert (outcome.used, outcome.reason) == (False, reason)
    assert (outcome.error_deg is not None) == (reason in ("do_not_learn", "too_far"))
    assert not rig.all("calibration") and not rig.session.status()


def test_without_a_calibrator_clicks_are_only_scored():
    rig = Rig(offset=(0.3, 0), calibrator="none")
    assert {outcome.reason for outcome in rig.practise(4, 0)} == {"no_calibrator"}
    assert rig.error_deg() == pytest.approx(0.3) and rig.pointing == "accurate"
