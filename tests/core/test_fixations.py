import pytest

from core.rig import Rig
from gazeserver.core.geometry import angles_deg
from gazeserver_protocol.messages import Configure


def found(rig):
    return list({fixation.id: fixation for fixation in rig.all("fixation")}.values())


@pytest.mark.parametrize("rate_hz", [30, 90, 1000])
@pytest.mark.parametrize("noise_deg", [0, 0.03, 0.4])
def test_each_look_is_one_fixation_at_any_rate_and_noise(rate_hz, noise_deg):
    rig = Rig(offset=(0, 0), rate_hz=rate_hz, noise_deg=noise_deg)
    rig.look((-10, 0), 2)
    before, places = len(found(rig)), [(0, 0), (8, 3), (8, -5), (-4, 0)]
    for place in places:
        rig.look(place, 0.5)
    fixations = found(rig)[before:]
    assert [fixation.ended for fixation in fixations] == [True, True, True, False]
    for count, (fixation, place) in enumerate(zip(fixations, places, strict=True)):
        assert angles_deg(fixation.dir) == pytest.approx(place, abs=0.05 + 1.5 * noise_deg)
        assert 0 < fixation.start_t - (2 + count / 2) < 0.11 + noise_deg / 4


def test_a_saccade_belongs_to_no_fixation():
    rig = Rig(rate_hz=120)
    rig.look((0, 0))
    left = rig.t
    moving = [rig.send(rig.gaze((azimuth, 0)))[0].fixation for azimuth in (0.5, 2, 5, 8, 9.6)]
    arrived = rig.t
    rig.look((10, 0))
    first, second = found(rig)
    assert first.end_t <= left and second.start_t > arrived and not any(moving[1:])


@pytest.mark.parametrize(("seconds", "fixations"), [(0.2, 1), (1.0, 2)])
def test_a_blink_is_bridged_and_lost_tracking_is_not(seconds, fixations):
    rig = Rig()
    rig.look()
    rig.look((0, -6), 0.02)
    rig.look(seconds=seconds, valid=False)
    rig.look()
    assert len(found(rig)) == fixations


@pytest.mark.parametrize("holds", ["world", "head"])
def test_a_head_turn_is_no_saccade(holds):
    rig = Rig(offset=(0, 0))
    rig.look()
    for yaw_deg in range(40):
        rig.send(rig.gaze((-yaw_deg if holds == "world" else 0, 0), yaw_deg))
    rig.look((20, 20), yaw_deg=39)
    first, _ = found(rig)
    assert first.end_t > 0.95
    assert angles_deg(first.dir) == pytest.approx((0 if holds == "world" else 39, 0), abs=0.2)


@pytest.mark.parametrize("repeats", [1, 3, 8])
def test_repeated_samples_of_a_moving_eye_are_not_stillness(repeats):
    rig = Rig(rate_hz=72)
    for step in range(0, 144, repeats):
        direction = rig.gaze((step / 2 - 36, 0)).dir
        for _ in range(repeats - 1):
            rig.send(rig.gaze(dir=direction))
        rig.send(rig.gaze(dir=direction, t=rig.t))
        rig.t -= 1 / 72
    assert not found(rig)


def test_a_stuck_tracker_gives_no_fixation_to_learn_from():
    rig = Rig()
    rig.look(seconds=1)
    assert not rig.look(seconds=1, dir=(0.1, 0.1, 1.0)).fixation
    assert rig.click((5, 5)).reason == "no_fixation"


def test_the_cursor_can_stay_on_the_latest_fixation():
    rig = Rig(offset=(0, 0))
    rig.send(Configure(t=0, cursor="fixation"))
    rig.look((5, 5))
    rig.look((15, 0), 0.05)
    assert rig.cursor() == pytest.approx((5, 5), abs=0.1)
    rig.look((15, 0))
    assert rig.cursor() == pytest.approx((15, 0), abs=0.1)
