"""The commands' work as functions. Reach them as `gazeserver.read`, `.impair`, `.process` and `.analyse`."""

import warnings
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from gazeserver import offline
from gazeserver.core.settings import CoreSettings
from gazeserver.errors import UserError, problems
from gazeserver.recordings import layout, reading
from gazeserver.recordings.recording import Recording
from gazeserver.report.conditions import changed
from gazeserver.report.making import Report, make_report
from gazeserver.simulator.impairments import Impairments, impaired, timed
from gazeserver_protocol.messages import Gaze

File = str | PathLike[str]
Source = File | Recording | pd.DataFrame


def read(path: File, mapping: File | None = None) -> Recording:
    """Any file that the commands read. Its `.table` is a DataFrame in our layout."""
    return reading.read(Path(path), _path(mapping))


def process(source: Source, **settings: Any) -> offline.Processed:
    """What the server would have sent: `.samples`, `.fixations`, `.clicks`, `.pointing` and `.calibrations`."""
    return offline.run(_recording(source), changed(CoreSettings(), settings))


def impair(source: Source, **faults: Any) -> pd.DataFrame:
    """The table with the tracker faults of `gazeserver replay`, by the same names and seeds. A lost row is invalid."""
    try:
        chosen = Impairments(**faults)
    except ValidationError as error:
        raise UserError(problems(error)) from None
    if chosen.delay_ms or chosen.jitter_ms:
        raise UserError("delay_ms and jitter_ms exist only in a live replay")
    table = _recording(source).table
    messages = list(timed(layout.gaze_messages({name: table[name].to_numpy() for name in table.columns}, 0)))
    directions = np.full((len(table), 3), np.nan)
    for _, gaze in impaired(messages, chosen.for_headset(0, messages[-1][0] if messages else 0)):
        if isinstance(gaze, Gaze):
            directions[gaze.seq] = gaze.dir
    return table.assign(**layout.named(layout.DIR, directions.T), valid=np.isfinite(directions[:, 0]))


def analyse(
    files: File | Iterable[File],
    out_dir: File | None = None,
    *,
    compare: Mapping[str, Mapping[str, Any]] | None = None,
    mapping: File | None = None,
    person: str | None = None,
    samples: bool = True,
    jobs: int | None = 1,
    **settings: Any,
) -> Report:
    """`gazeserver report`. `jobs=None` uses every core; a script then needs `if __name__ == "__main__":`."""
    paths = [Path(files)] if isinstance(files, str | PathLike) else [Path(file) for file in files]
    base = changed(CoreSettings(), settings)
    compared = {name: changed(base, changes) for name, changes in (compare or {}).items()}
    report = make_report(
        paths, _path(out_dir), base, compared, mapping=_path(mapping), person=person, jobs=jobs, samples=samples
    )
    for failure in (*report.failures, *report.empty):
        warnings.warn(f"left out {failure}", stacklevel=2)
    return report


def _recording(source: Source) -> Recording:
    if isinstance(source, pd.DataFrame):
        return Recording.from_table(source)
    return source if isinstance(source, Recording) else read(source)


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file)
