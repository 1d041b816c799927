"""A whole server: the hub, its transports and its monitor, started and stopped together."""

import asyncio
import socket
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Self

from gazeserver.core.session import Session
from gazeserver.errors import UserError
from gazeserver.monitor.app import serve_monitor
from gazeserver.recordings import recorder
from gazeserver.service.announce import Announcement, announced
from gazeserver.service.hub import Hub
from gazeserver.service.log import log
from gazeserver.service.settings import ServerSettings
from gazeserver.service.upkeep import keep_up
from gazeserver.service.zmq_transport import serve_zmq

_FINISH_RECORDINGS_S = 8.0


class Server:
    """Serves while it is entered. Needs the loop of `gazeserver_protocol.loops`."""

    hub: Hub
    port: int
    monitor_url: str

    def __init__(self, settings: ServerSettings) -> None:
        self.settings = settings
        self.name = settings.name or socket.gethostname()
        self.announcement: Announcement | None = None

    async def __aenter__(self) -> Self:
        settings = self.settings
        Session(settings.core)  # loads the model and warms it up, or refuses it, before anyone connects
        if settings.record:
            require_writable(settings.record, "--record")
        if settings.lan:
            require_writable(settings.state_dir, "--state-dir")
        async with AsyncExitStack() as parts:
            hub = self.hub = Hub(settings)
            parts.callback(_finish_recordings)
            self.port = await parts.enter_async_context(serve_zmq(hub))
            self.monitor_url = await parts.enter_async_context(serve_monitor(self))
            if settings.lsl or settings.lsl_mirror or settings.lsl_stream:
                await self._start_lsl(parts)
            if settings.lan:
                self.announcement = await parts.enter_async_context(announced(self.name, self.port))
            parts.callback(self._say_goodbye)
            parts.callback(asyncio.create_task(keep_up(hub)).cancel)
            self._parts = parts.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._parts.aclose()

    async def _start_lsl(self, parts: AsyncExitStack) -> None:
        try:
            from gazeserver.service.lsl_transport import serve_lsl
        except (RuntimeError, OSError) as error:
            raise UserError(f"LSL needs liblsl, which did not load (see docs/lsl.md): {error}") from None
        parts.enter_context(serve_lsl(self.hub))

    def _say_goodbye(self) -> None:
        with self.hub.scheduler.lock:
            self.hub.scheduler.finish()
            self.hub.close()


def _finish_recordings() -> None:
    for path in recorder.finish(_FINISH_RECORDINGS_S):
        log.error("RECORDING IS INCOMPLETE", path=str(path))


def require_writable(directory: Path, setting: str) -> None:
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError as error:
        raise UserError(f"{setting}: cannot write in {directory}: {error.strerror}") from None
