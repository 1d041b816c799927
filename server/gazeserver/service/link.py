"""One client's connection, whatever the transport."""

from abc import ABC, abstractmethod
from collections import deque
from typing import TYPE_CHECKING, Literal

from gazeserver_protocol.codec import ProtocolError
from gazeserver_protocol.messages import ClientMessage, Hello, ServerMessage

if TYPE_CHECKING:
    from gazeserver.service.headset import Headset

Arrival = ClientMessage | ProtocolError


class Link(ABC):
    def __init__(self, transport: Literal["zmq", "lsl"], address: str, *, must_pair: bool) -> None:
        self.transport, self.address, self.must_pair = transport, address, must_pair
        self.headset: Headset | None = None
        self.challenged: tuple[Hello, str] | None = None  # with its nonce
        # The scheduler's
        self.backlog: deque[tuple[float, Arrival]] = deque()
        self.newest_gaze_t = 0.0
        self.flood_debt = 0.0
        self.flood_at_s = 0.0
        self.busy_since_s = 0.0  # since when the backlog has not been empty
        self.flood_told_s = float("-inf")

    @abstractmethod
    def send(self, message: ServerMessage) -> None:
        """Never blocks and never raises."""
