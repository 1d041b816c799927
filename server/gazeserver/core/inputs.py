"""What a session takes in besides the protocol's messages. A recording holds these too, so replay is exact."""

from enum import IntEnum
from typing import Any, Literal

from gazeserver.core.calibration.settings import CalibratorName
from gazeserver.core.stabilizers.settings import StabilizerName
from gazeserver_protocol.messages import Message, SessionMessage


class Shed(IntEnum):
    """How much of the work on one gaze sample is dropped under load. The sample is always taken in."""

    NOTHING = 0
    MODEL = 1
    REPLY = 2  # and the model


class AppRestarted(Message):
    """The same headset said hello with a new session id: a new clock, new click ids, perhaps a new wearer."""

    type: Literal["app_restarted"] = "app_restarted"
    participant: str


class NextParticipant(Message):
    """The operator says that another person wears the headset, even if the name is the same."""

    type: Literal["next_participant"] = "next_participant"
    participant: str


class ForceController(Message):
    """The operator holds gaze pointing off, or lets go."""

    type: Literal["force_controller"] = "force_controller"
    forced: bool


class SwitchMethod(Message):
    """The operator changes the study condition."""

    type: Literal["switch_method"] = "switch_method"
    stabilizer: StabilizerName | None = None
    calibrator: CalibratorName | None = None


class LoadCalibration(Message):
    """A profile's content, as `Session.saved_calibration` gave it."""

    type: Literal["load_calibration"] = "load_calibration"
    name: str
    calibration: dict[str, Any]


class Checkpoint(Message):
    """All that a session has learned and been told, as plain JSON.

    Any two sessions with the same settings answer alike after handling one. A recording that starts in
    mid-session starts with it.
    """

    type: Literal["checkpoint"] = "checkpoint"
    state: dict[str, Any]


SessionInput = (
    SessionMessage | AppRestarted | NextParticipant | ForceController | SwitchMethod | LoadCalibration | Checkpoint
)
