"""The inputs and outputs of a streaming model file."""

from gazeserver_models.runtime import Signature

CONTEXT, ESTIMATES, GAINS, MEMORY = 16, 16, 8, 32
FEATURES = CONTEXT + 1 + ESTIMATES  # The one between is the smoothness.

SIGNATURE = Signature(
    "timegazer",
    1,
    inputs=(("features", (1, FEATURES)), ("memory", (1, MEMORY))),
    outputs=(("gains", (1, GAINS)), ("next_memory", (1, MEMORY))),
)
