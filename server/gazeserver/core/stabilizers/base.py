"""What a session asks of a stabilizer."""

from gazeserver_protocol.messages import Quat, Vec3


class Stabilizer:
    """Passes the gaze through, as `--stabilizer none`. The others extend it."""

    model_sha256: str | None = None

    def step(self, t_s: float, in_world: Vec3, in_head: Vec3, head_q: Quat, hurried: bool) -> Vec3:
        """The steadied unit direction in the world for one valid, calibrated sample, which the ring already holds.

        `t_s` never falls but may repeat or leap. When `hurried`, no network may run.
        """
        return in_world

    def reset(self) -> None:
        """Forget all history, as if newly made."""
