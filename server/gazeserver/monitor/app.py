from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gazeserver.service.server import Server


@asynccontextmanager
async def serve_monitor(server: "Server") -> AsyncIterator[str]:
    yield ""
