"""CSV as programs and spreadsheets write it: any separator, decimal commas, titles, ragged and repeated rows."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa

from gazeserver.errors import UserError
from gazeserver.recordings.cells import Cells
from gazeserver.recordings.faults import Faults
from gazeserver.recordings.layout import CHUNK_ROWS, name_key
from gazeserver.recordings.sources import Source

MAX_LINE_CHARS = 1 << 17
_SAMPLE_LINES = 300
_CHUNK_CELLS = 200_000
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_BRACKETED = re.compile(r'"[^"]*"|(\([-+\d.,;eE NaInfity]*\))')
_NUMBER = re.compile(r"\s*[(\[]?\s*[-+\N{MINUS SIGN}]?[.,]?\d[-+\d.,;:/eETZ ]*[)\]]?\s*")


class DelimitedSource(Source):
    def __init__(self, path: Path) -> None:
        self._path = path
        with closing(self._lines()) as lines:
            sample = list(itertools.islice(lines, _SAMPLE_LINES))
        if any("\0" in line for line in sample[:2]):
            raise UserError("it is not Parquet, XDF or UTF-8 text; from a spreadsheet, save it as CSV UTF-8")
        self._separator = _separator(sample)
        rows = [_split(line, self._separator) for line in sample]
        self._header_line = _header_line(rows)
        header = rows[self._header_line - 1]
        self.names = [name.strip() for name in [header[0].lstrip("# "), *header[1:]]]
        body = [row for row in rows[self._header_line :] if any(row)]
        self._widths = Counter(len(row) for row in body)
        marks = Counter(found[1] for row in body for cell in row if (found := re.fullmatch(r"-?\d+([.,])\d+ *", cell)))
        self._decimal_comma = marks[","] > marks["."]
        self.kind = f"text parted by {_SEPARATORS[self._separator]}" + ", with decimal commas" * self._decimal_comma

    def cells(self, names: list[str], faults: Faults) -> Iterator[Cells]:
        positions = self.positions(names)
        rows = self._rows(set(positions.values()), faults)
        while chunk := list(itertools.islice(rows, min(CHUNK_ROWS, _CHUNK_CELLS // len(self.names) + 1))):
            lines, fields = zip(*chunk, strict=True)
            table = list(zip(*fields, strict=False))
            columns = {key: pa.array(table[position], pa.string()) for key, position in positions.items()}
            yield Cells(columns, np.array(lines), faults, "line", self._decimal_comma)

    def _lines(self) -> Generator[str, None, None]:
        with self._path.open(encoding="utf-8-sig", errors="replace") as file:
            while line := file.readline(MAX_LINE_CHARS):
                if len(line) == MAX_LINE_CHARS:
                    raise UserError(f"a line is over {MAX_LINE_CHARS} characters long, so this is not a table")
                yield line

    def _rows(self, used: set[int], faults: Faults) -> Iterator[tuple[int, list[str]]]:
        """Rows at least as wide as the header, each with its line."""
        width = len(self.names)
        usual = max(self._widths, key=self._widths.__getitem__, default=width)
        probe = min(used)
        heading = name_key(self.names[probe])
        reader = _reader(itertools.islice(self._lines(), self._header_line, None), self._separator)
        line = self._header_line
        try:
            for row in reader:
                first, line = line + 1, self._header_line + reader.line_num
                if line > first and any(cell.count(self._separator) >= width - 1 for cell in row):
                    raise UserError(f"line {first} opens a quotation mark that is not closed on it")
                if len(row) == usual >= width and row[probe][-1:].isdigit() and not heading[-1:].isdigit():
                    yield line, row
                    continue
                padded = row + [""] * (width - len(row))
                if not "".join(row).strip(" \t\x1a\0") or row[0].startswith("#"):
                    continue
                if name_key(padded[probe].lstrip("\ufeff")) == heading:
                    if [name_key(padded[at].lstrip("\ufeff")) for at in used] != [
                        name_key(self.names[at]) for at in used
                    ]:
                        raise UserError(f"line {line} starts another table, with other columns")
                    continue
                if not any(_NUMBER.fullmatch(cell) for cell in row) and not any(map(_is_nan, row)):
                    faults.add("lines of text, skipped", 1, f"line {line}")
                    continue
                if len(row) > max(usual, width) and not self._ends_in_text(row, used):
                    faults.add("rows with too many fields, taken as empty", 1, f"line {line}")
                    padded = [row[0]] + [""] * (width - 1)
                yield line, padded
        except csv.Error as error:
            raise UserError(f"line {line + 1}: {error}; is a quotation mark not closed?") from None

    def _ends_in_text(self, row: list[str], used: set[int]) -> bool:
        """Whether the surplus is a separator inside a last column of free text, which shifts nothing."""
        last = len(self.names) - 1
        return last not in used and bool(row[last]) and not _NUMBER.fullmatch(row[last])


def _is_nan(cell: str) -> bool:
    return cell.strip().lower() in ("nan", "true", "false")


def _reader(lines: Iterable[str], separator: str) -> "csv.Reader":
    # Unity writes a vector as `(x, y, z)` with no quotes.
    quoted = (_BRACKETED.sub(_quote, line) if "(" in line else line for line in lines)
    return csv.reader(quoted, delimiter=separator, skipinitialspace=True)


def _quote(found: re.Match[str]) -> str:
    opens_field = found.string[max(found.start() - 2, 0) : found.start()].rstrip(" ")[-1:] in ",;\t|"
    return f'"{found[1]}"' if found[1] and opens_field else found[0]


def _split(line: str, separator: str) -> list[str]:
    return next(_reader([line.rstrip("\n")], separator), [])


def _separator(sample: list[str]) -> str:
    """The one that finds the most names in a header, since decimal commas part the rows of numbers too."""

    def names(separator: str) -> int:
        rows = [_split(line, separator) for line in sample if separator in line]
        widths = Counter(len(row) for row in rows)
        usual = max(widths, key=widths.__getitem__, default=0)
        return max((_words(row) for row in rows[:100] if len(row) <= usual + 2 or separator != " "), default=0)

    best = max(",;\t|", key=names)
    return best if names(best) > 1 or names(" ") < 2 else " "


def _words(row: list[str]) -> int:
    """How many different names the row has, if it could be a header."""
    numbers = sum(1 for cell in row if _NUMBER.fullmatch(cell))
    return 0 if numbers else len({cell.strip() for cell in row} - {""})


def _header_line(rows: list[list[str]]) -> int:
    """Titles and units may stand above the data too; the header is the line with the most names."""
    first_data = next((at for at, row in enumerate(rows) if sum(bool(_NUMBER.fullmatch(c)) for c in row) >= 3), None)
    counts = [_words(row) for row in rows[:first_data]]
    if not any(counts):
        raise UserError("it has no header row of column names" if any(map(any, rows)) else "it is empty")
    return counts.index(max(counts)) + 1
