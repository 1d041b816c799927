"""A real-time gaze server for XR headsets. For notebooks: `read`, `impair`, `process` and `analyse`."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from gazeserver.errors import UserError

if TYPE_CHECKING:
    from gazeserver.notebook import analyse, impair, process, read

__version__ = "0.1.0"
__all__ = ["DEMO", "UserError", "analyse", "impair", "process", "read"]

DEMO = Path(__file__).parent / "simulator" / "demo.parquet"
"""A real recording to try things on. Its credit and licence lie beside it."""

if not TYPE_CHECKING:

    def __getattr__(name):
        # These need pandas, which serving must not wait for.
        if name in __all__:
            return getattr(importlib.import_module("gazeserver.notebook"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
