"""Another program's XDF file as one table: the gaze stream's rows, and the other streams as `stream/channel`."""

import json
import logging
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd

from gazeserver.errors import UserError
from gazeserver.recordings import xdf
from gazeserver.recordings.cells import Cells
from gazeserver.recordings.faults import Faults
from gazeserver.recordings.layout import Array, channel_names, name_key
from gazeserver.recordings.mapping import STAMP
from gazeserver.recordings.sources import FrameSource, Source

MAX_CHANNELS = 4096
MAX_STREAMS = 1024
MAX_MARKER_FIELDS = 256
MAX_PAIRING_S = 0.1


@dataclass
class Stream:
    id: int
    name: str
    type: str
    is_text: bool
    channels: dict[str, dict[str, str]]
    """What the header says of each channel, by name."""
    has_samples: bool = False


def list_streams(path: Path) -> list[Stream]:
    streams: dict[int, Stream] = {}
    with path.open("rb") as file:
        for tag, number, content in xdf.chunks(file, lambda at: None):
            if tag == xdf.Tag.STREAM_HEADER:
                streams[number] = _described(number, xdf.parse_xml(content))
                if len(streams) > MAX_STREAMS:
                    raise UserError(f"it has over {MAX_STREAMS} streams")
            elif tag == xdf.Tag.SAMPLES and number in streams:
                streams[number].has_samples |= any(content[1 : 1 + int.from_bytes(content[:1])])
    used: Counter[str] = Counter()
    for stream in sorted(streams.values(), key=lambda stream: not stream.has_samples):
        used[name_key(stream.name)] += 1
        if (count := used[name_key(stream.name)]) > 1:
            stream.name += f" ({count})"
    return list(streams.values())


def _described(number: int, info: Element) -> Stream:
    count = info.findtext("channel_count", "").strip()
    if not count.isdecimal() or len(count) > 9 or int(count) > MAX_CHANNELS:
        raise UserError(f"a stream claims {count[:20]!r} channels; the limit is {MAX_CHANNELS}")
    described = [
        {child.tag: (child.text or "").strip() for child in channel} for channel in info.findall("desc/channels/*")
    ]
    described = (described + [{}] * int(count))[: int(count)]
    names = channel_names([channel.get("label", "") for channel in described])
    is_text = info.findtext("channel_format") == "string"
    return Stream(
        number, info.findtext("name", ""), info.findtext("type", ""), is_text, dict(zip(names, described, strict=True))
    )


def choose_stream(streams: list[Stream], name: str | None) -> Stream:
    listed = ", ".join(f"{s.name} ({s.type}{', empty' * (not s.has_samples)})" for s in streams[:20]) or "none"
    if name is None:
        found = [s for s in streams if _is_gaze(s) and s.has_samples] or list(filter(_is_gaze, streams))
    else:
        found = [s for s in streams if name_key(s.name) == name_key(name)]
    if not found:
        raise UserError(f"it has no {'gaze stream' if name is None else f'stream {name!r}'}. Its streams: {listed}")
    if len(found) > 1:
        raise UserError(
            f'it has several gaze streams; name one in a mapping, as stream = "{found[0].name}". Its streams: {listed}'
        )
    if not found[0].has_samples:
        raise UserError(f"its stream {found[0].name} has no samples")
    return found[0]


def _is_gaze(stream: Stream) -> bool:
    said = f"{stream.type} {stream.name}".lower()
    return not stream.is_text and ("gaze" in said or "eye" in said) and "gaze_pointing" not in stream.channels


class XdfSource(Source):
    def __init__(self, path: Path, stream: str | None) -> None:
        self._path = path
        self.streams = list_streams(path)
        self.gaze = choose_stream(self.streams, stream)
        self.others = [other for other in self.streams if other is not self.gaze and other.has_samples]
        self.kind = f"the XDF stream {self.gaze.name}"
        self._loaded: dict[int, tuple[Array, pd.DataFrame]] = {}
        self._damage: list[str] = []

    @cached_property
    def names(self) -> list[str]:  # type: ignore[override]
        self._load([self.gaze, *(other for other in self.others if other.is_text)])
        names = [STAMP, *self._loaded[self.gaze.id][1]]
        for other in self.others:
            names += [
                f"{other.name}/{name}" for name in (self._loaded[other.id][1] if other.is_text else other.channels)
            ]
        return names

    def cells(self, names: list[str], faults: Faults) -> Iterator[Cells]:
        keys = {name_key(name) for name in names}
        others = [other for other in self.others if any(key.startswith(name_key(f"{other.name}/")) for key in keys)]
        self._load([self.gaze, *others])
        stamps, frame = self._loaded[self.gaze.id]
        if not len(stamps):
            raise UserError(f"its stream {self.gaze.name} has no samples that can be read")
        parts = [frame.assign(**{STAMP: stamps})]
        for other in others:
            their_stamps, theirs = self._loaded[other.id]
            rows = (_marker_rows if other.is_text else _nearest_rows)(stamps, their_stamps)
            theirs = theirs.add_prefix(f"{other.name}/")
            used = theirs.loc[:, [name_key(name) in keys for name in theirs.columns]]
            parts.append(used.reindex(rows).reset_index(drop=True))
        for text in dict.fromkeys(self._damage):
            faults.warn(text)
        return FrameSource(pd.concat(parts, axis=1)).cells(names, faults)

    def _load(self, streams: list[Stream]) -> None:
        wanted = {stream.id: stream for stream in streams if stream.id not in self._loaded}
        if not wanted:
            return
        for loaded in _load_xdf(self._path, list(wanted), self._damage):
            stream = wanted[loaded["info"]["stream_id"]]
            frame = pd.DataFrame(loaded["time_series"], columns=list(stream.channels), copy=False)
            self._loaded[stream.id] = loaded["time_stamps"], _with_json_fields(frame) if stream.is_text else frame
        if wanted.keys() - self._loaded.keys():
            raise UserError("it is damaged before its streams' headers end")


def _load_xdf(path: Path, ids: list[int], damage: list[str]) -> list[Any]:
    import pyxdf

    def keep(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            damage.append("it is damaged or cut short; the rest was read")
        return False

    logger = logging.getLogger("pyxdf.pyxdf")
    logger.addFilter(keep)
    try:
        with warnings.catch_warnings(action="ignore"):
            # Dejittering would move samples across every gap.
            return list(pyxdf.load_xdf(path, select_streams=ids, dejitter_timestamps=False)[0])
    except Exception as error:  # pyxdf has no error type of its own.
        raise UserError(f"it is damaged, and pyxdf cannot read it: {error!r}") from None
    finally:
        logger.removeFilter(keep)


def _with_json_fields(frame: pd.DataFrame) -> pd.DataFrame:
    """A marker like `{"a": {"b": 1}}` gives a column `a.b`."""

    def fields(text: str) -> dict[str, Any]:
        try:
            return dict(_flat(json.loads(text), "")) if text.lstrip().startswith("{") else {}
        except (ValueError, RecursionError):
            return {}

    markers = [fields(text) for text in frame.iloc[:, 0]] if frame.size else []
    common = Counter(name for marker in markers for name in marker if name not in frame).most_common(MAX_MARKER_FIELDS)
    return frame.join(
        pd.DataFrame({name: [marker.get(name) for marker in markers] for name, _ in common}, dtype=object)
    )


def _flat(fields: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        elif value is not None:
            yield f"{prefix}{name}".encode(errors="replace").decode(), str(value).encode(errors="replace").decode()


def _nearest_rows(stamps: Array, theirs: Array) -> Array:
    """For each gaze sample, the other stream's nearest one, or -1."""
    if not len(theirs):
        return np.full(len(stamps), -1)
    order = np.argsort(theirs)
    with np.errstate(all="ignore"):
        nearest = order[np.searchsorted((theirs[order][1:] + theirs[order][:-1]) / 2, stamps)]
        return np.where(np.abs(theirs[nearest] - stamps) <= MAX_PAIRING_S, nearest, -1)


def _marker_rows(stamps: Array, theirs: Array) -> Array:
    """Each marker goes on the gaze sample before it. Markers that crowd are spread out, with a row between."""
    rows, free = np.full(len(stamps), -1), 0
    places = np.searchsorted(np.fmax.accumulate(stamps), theirs, side="right") - 1
    for marker, place in enumerate(places.tolist()):
        if place >= 0 and (place := max(place, free)) < len(rows) and theirs[marker] <= stamps[-1] + MAX_PAIRING_S:
            rows[place], free = marker, place + 2
    return rows
