"""Opens any file of gaze."""

from pathlib import Path

from gazeserver.recordings.delimited import DelimitedSource
from gazeserver.recordings.own import read_own
from gazeserver.recordings.recording import Recording, blaming
from gazeserver.recordings.sources import ParquetSource
from gazeserver.recordings.tables import layout_rows

__all__ = ["Recording", "read"]


def read(path: Path | str, mapping: Path | str | None = None) -> Recording:
    path = Path(path)
    with blaming(path):
        with path.open("rb") as file:
            magic = file.read(4)
        if magic == b"XDF:" and (own := read_own(path)):
            return own
        source = ParquetSource(path) if magic == b"PAR1" else DelimitedSource(path)
        return Recording(layout_rows(source), f"our layout, as {source.kind}", path)
