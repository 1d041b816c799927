import gzip
import json
from pathlib import Path

import pytest

from core.rig import Rig, calibrated
from gazeserver.core.inputs import AppRestarted, Checkpoint, SwitchMethod
from gazeserver.core.session import Session
from gazeserver.core.settings import CoreSettings
from gazeserver_protocol.messages import Configure


def through_json(checkpoint):
    return Checkpoint(state=json.loads(json.dumps(checkpoint.state, allow_nan=False)))


@pytest.mark.parametrize("calibrator", ["rls", "online-eye", "none"])
@pytest.mark.parametrize("stabilizer", ["none", "timegazer"])
def test_any_two_sessions_answer_alike_after_one(calibrator, stabilizer):
    rig, other = Rig(participant=""), Rig(offset=(5, 5))
    other.practise(3)
    rig.send(SwitchMethod(stabilizer=stabilizer, calibrator=calibrator))
    rig.practise(8)
    rig.send(AppRestarted(participant=""))
    rig.send(Configure(t=0, target_size_deg=5))
    rig.practise(1)
    checkpoint = rig.session.checkpoint()
    rig.send(checkpoint)
    other.send(through_json(checkpoint))
    assert other.session.checkpoint() == checkpoint
    rig.sent, rig.replies = [], []
    rig.practise(6)
    assert [reply for message in rig.sent for reply in other.send(message)] == rig.replies


def test_taking_one_in_mid_fixation_changes_no_answer():
    rigs = calibrated(), calibrated()
    for rig in rigs:
        rig.look((4, 4))
        if rig is rigs[0]:
            rig.send(through_json(rig.session.checkpoint()))
        rig.click((4, 4), id=3)
        rig.click((4, 4))
        rig.practise(3)
    assert rigs[0].replies == rigs[1].replies


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["version"], 2),
        (["wearer"], None),
        (["tracker", "clock", "t_s"], float("nan")),
        (["tracker", "fixations", "latest", "in_head"], [0, 0, 0]),
        (["tracker", "head_q"], [1e200, 0, 0, 0]),
        (["wearer", "learned", "rls", "filters", "weights"], [[1], "AAAAAAAAAAA="]),
        (["wearer", "learned", "rls", "filters", "covariance"], [[3, 3], "no"]),
        (["wearer", "learned", "rls", "accuracy", "weight"], -1),
    ],
)
def test_a_damaged_one_is_refused_and_changes_nothing(path, value):
    rig = calibrated()
    good = rig.session.checkpoint()
    part = (damaged := through_json(good)).state
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    [error] = rig.send(damaged)
    assert error.code == "bad_checkpoint" and rig.session.checkpoint() == good


def test_format_1_still_opens():
    state = json.loads(gzip.decompress(Path(__file__).with_name("checkpoint-1.json.gz").read_bytes()))
    rig = Rig()
    rig.session, rig.t = Session(CoreSettings()), 1.0
    assert rig.send(Checkpoint(state=state)) == []
    assert rig.session.participant == "ada" and rig.select((0, 0), id=1).error_deg < 1
