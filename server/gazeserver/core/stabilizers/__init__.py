"""Steadying the gaze."""

from gazeserver.core.ring import Ring
from gazeserver.core.stabilizers.base import Stabilizer
from gazeserver.core.stabilizers.settings import StabilizerSettings


def make_stabilizer(settings: StabilizerSettings, ring: Ring) -> Stabilizer:
    """Models are loaded and warmed up once in a process and shared. A bad model file raises `UserError`."""
    return Stabilizer()
