import pytest

from core.rig import Rig, calibrated
from gazeserver.core.geometry import direction_at
from gazeserver.core.inputs import AppRestarted, NextParticipant, SwitchMethod
from gazeserver_protocol.messages import Configure, Override, Participant, Recentre, ResetCalibration

UNCORRECTED = pytest.approx(3)


def restart(rig, participant):
    rig.send(AppRestarted(participant=participant))
    rig.t = 0.0


def test_a_reconnecting_client_is_told_where_things_stand():
    assert Rig().session.status() == []
    rig = calibrated()
    calibration, pointing = rig.session.status()
    assert calibration == rig.last("calibration").model_copy(update={"reason": "resumed"}) and pointing.on


def test_the_same_participant_keeps_the_calibration_across_a_restart():
    rig = calibrated()
    rig.send(Override(t=rig.t, manual=True))
    rig.send(Configure(t=rig.t, threshold_deg=0.01))
    restart(rig, "ada")
    assert rig.pointing == "unproven" and rig.error_deg() < 0.5
    assert rig.select((1, 1), id=0).t == rig.t
    rig.practise(1)
    assert rig.pointing == "accurate" and not rig.all("error")


@pytest.mark.parametrize(
    "message",
    [
        AppRestarted(participant="bo"),
        AppRestarted(participant=""),
        Participant(t=0, participant="bo"),
        NextParticipant(participant="ada"),
        ResetCalibration(t=0),
    ],
)
def test_it_starts_afresh(message):
    rig = calibrated()
    rig.send(message)
    assert (rig.last("calibration").reason, rig.pointing, rig.error_deg()) == ("reset", "unproven", UNCORRECTED)
    assert rig.session.participant == getattr(message, "participant", "ada")


def test_naming_the_same_participant_changes_nothing():
    assert calibrated().send(Participant(t=0, participant="ada")) == []


@pytest.mark.parametrize(("offset", "restored"), [((2.4, -1.8), True), ((-1, 1), False)])
def test_an_unnamed_wearer_gets_the_old_calibration_only_if_it_fits(offset, restored):
    rig = calibrated(participant="")
    restart(rig, "")
    restart(rig, "")
    rig.offset = offset
    rig.practise(2)
    assert (rig.last("calibration").reason == "restored") == restored
    rig.practise(4)
    assert rig.last("calibration").clicks == (18 if restored else 6)


@pytest.mark.parametrize("name", ["ada", "bo"])
def test_a_wearer_who_is_named_after_the_restart(name):
    rig = calibrated()
    restart(rig, "")
    rig.send(Participant(t=0, participant=name))
    assert (rig.error_deg() < 0.5) == (name == "ada")
    rig.practise(2)
    assert rig.last("calibration").clicks == (14 if name == "ada" else 2)


@pytest.mark.parametrize("calibrator", ["rls", "online-eye"])
@pytest.mark.parametrize("place", [None, (8, -4)])
def test_one_look_recentres(calibrator, place):
    rig = Rig(calibrator=calibrator)
    rig.practise(13, 0)
    rig.offset = (-9, 6)
    rig.look(place or (0, 0), yaw_deg=40)
    rig.send(Recentre(t=rig.t, target=place and direction_at(place[0] + 40, place[1])))
    assert (rig.last("calibration").reason, rig.pointing) == ("recentred", "unproven")
    assert rig.error_deg() < 0.5


@pytest.mark.parametrize(
    ("calibrator", "place", "cause"),
    [("rls", None, "resting"), ("rls", (50, 0), "from the point"), ("none", (0, 0), "none")],
)
def test_a_recentre_that_cannot_work_says_why(calibrator, place, cause):
    rig = Rig(calibrator=calibrator)
    if place:
        rig.look(place)
    [error] = rig.send(Recentre(t=rig.t))
    assert error.code == "recentre_failed" and cause in error.message


def test_switching_the_calibrator_and_back_loses_nothing():
    rig = calibrated()
    assert rig.send(SwitchMethod(stabilizer="one-euro", calibrator="rls")) == []
    rig.send(SwitchMethod(calibrator="none"))
    assert (rig.error_deg(), rig.pointing) == (UNCORRECTED, "unproven")
    rig.send(SwitchMethod(calibrator="rls"))
    assert rig.error_deg() < 0.5 and rig.session.settings.stabilizer == "one-euro"


@pytest.mark.parametrize("message", [Participant(t=0, participant="bo"), NextParticipant(participant="bo")])
def test_the_next_recording_holds_nothing_of_where_the_last_person_looked(message):
    rig = calibrated()
    rig.send(message)
    state, fresh = rig.session.checkpoint().state, Rig(participant="bo").session.checkpoint().state
    for part in "clicks", "rows", "wearer":
        assert state[part] == fresh[part]
    for part in "direction", "raw", "head_q":
        assert state["tracker"][part] == fresh["tracker"][part]
    assert rig.select((1, 1), id=0).t == rig.t


def test_a_recording_after_an_unnamed_restart_does_not_name_the_last_wearer():
    rig = calibrated()
    name = rig.session.participant
    rig.send(AppRestarted(participant=""))
    assert name and f'"{name}"' not in rig.session.checkpoint().model_dump_json()
