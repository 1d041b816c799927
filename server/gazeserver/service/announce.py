from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


@asynccontextmanager
async def announced(name: str, port: int) -> AsyncIterator[None]:
    yield
