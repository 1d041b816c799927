"""Steadying the gaze."""

from gazeserver.core.ring import Ring
from gazeserver.core.stabilizers.base import Stabilizer
from gazeserver.core.stabilizers.one_euro import OneEuro
from gazeserver.core.stabilizers.saccade_aware import SaccadeAware
from gazeserver.core.stabilizers.settings import StabilizerSettings


def make_stabilizer(settings: StabilizerSettings, ring: Ring) -> Stabilizer:
    """Models are loaded and warmed up once in a process and shared. A bad model file raises `UserError`."""
    match settings.stabilizer:
        case "timegazer-paper":
            from gazeserver.core.stabilizers.paper import PaperStabilizer

            return PaperStabilizer(settings, ring)
        case "timegazer" | "saccade-aware":
            return SaccadeAware(settings.smoothness)
        case "one-euro":
            return OneEuro(settings.smoothness)
        case "none":
            return Stabilizer()
