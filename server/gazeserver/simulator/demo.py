"""The demo's recording, and a server to play it to."""

import asyncio
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from gazeserver import DEMO
from gazeserver.recordings.reading import read
from gazeserver.service.server import Server
from gazeserver.service.settings import ServerSettings
from gazeserver.simulator.impairments import Impairments, impaired
from gazeserver.simulator.replay import Script, recorded_script
from gazeserver_protocol import loops
from gazeserver_protocol import messages as m

FAULTS = Impairments(miscalibration_deg=3)
ABOUT = f"""\
One person's real gaze and controller clicks, from a Vive Pro Eye (Schuetz, Baltaretu & Fiehler 2024).
The demo adds a {FAULTS.miscalibration_deg:g}° miscalibration to the tracker's own error.
The server has only the clicks to learn from."""


def demo_script() -> Script:
    return recorded_script(read(DEMO), FAULTS)


def demo_inputs() -> Iterator[m.Gaze | m.Click]:
    """The messages that the demo sends."""
    (part,) = demo_script().parts
    return (message for _, message in impaired(part.messages, part.faults) if isinstance(message, m.Gaze | m.Click))


def usual_port_or_any() -> int:
    try:
        socket.create_server(("127.0.0.1", m.DEFAULT_PORT)).close()
    except OSError:
        return 0
    return m.DEFAULT_PORT


@contextmanager
def serving_on_thread(settings: ServerSettings) -> Iterator[Server]:
    started: Future[Server] = Future()
    stop: Future[None] = Future()

    async def serve() -> None:
        try:
            async with Server(settings) as server:
                started.set_result(server)
                await asyncio.wrap_future(stop)
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)

    thread = threading.Thread(target=lambda: loops.run(serve()), daemon=True)
    thread.start()
    try:
        yield started.result()
    finally:
        stop.set_result(None)
        thread.join()
