"""Delimited text to rows under a header, wherever the header is and whatever separates the cells."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from costcore.errors import UnreadableFile
from costcore.readers.cells import Cells, Row
from costcore.readers.files import Document
from costcore.readers.grids import MAX_COLUMNS, Grid
from costcore.readers.json_records import MAX_RECORD_BYTES, TOO_LONG
from costcore.readers.mapping import column_name

ROWS_ABOVE_HEADER = 30


@dataclass(frozen=True)
class Table:
    """One way to see a document as a table. `grid` starts from the top each time, and gives line numbers."""

    grid: Grid
    header_line: int
    columns: tuple[str, ...]
    usual_decimal_mark: str | None
    typed: bool = False
    part: Grid | None = None  # one worker's share of the rows

    def lines(self, grid: Grid | None = None) -> Iterator[tuple[int, Sequence[str]]]:
        """The rows under the header, less empty ones and repeats of the header."""
        top = [row for row in islice(self.grid(), ROWS_ABOVE_HEADER) if row[0] <= self.header_line]
        header, rows = top[-1][1], (grid or self.grid)()
        first = list(islice(rows, len(top)))
        for line, cells in rows if first == top else chain(first, rows):
            if cells and (cells[0].strip() or "".join(cells).strip()) and cells != header:
                yield line, cells

    def rows(self) -> Iterator[Row]:
        return (dict(zip(self.columns, cells, strict=False)) for _, cells in self.lines())

    def cells(self) -> Cells:
        return Cells(self.rows, self.usual_decimal_mark, self.typed)


def candidate_tables(document: Document, part: Document | None = None) -> Iterator[Table]:
    """Every separator with every early row as the header, for the formats to claim."""
    from charset_normalizer import from_bytes

    head = document.head
    while len(head) > 8192 and head[-1] > 127:  # half a character would rule out its encoding
        head = head[:-2]
    # Text that is valid UTF-8 is UTF-8, however likely its bytes would be in Excel's code page.
    encodings = ["utf_16", "utf_16_le", "utf_8"] if b"\0" in head else ["utf_8", "cp1252"]
    matches = from_bytes(head, cp_isolation=encodings, threshold=1)
    sample = min(matches, key=lambda match: encodings.index(match.encoding), default=None)
    if sample is None:
        return
    for separator, decimal_mark in ((",", "."), (";", ","), ("\t", None), ("|", None)):
        for table in headed(_delimited(document, sample.encoding, separator), decimal_mark):
            yield replace(table, part=_delimited(part, sample.encoding, separator)) if part else table


def headed(grid: Grid, usual_decimal_mark: str | None, typed: bool = False) -> Iterator[Table]:
    for line, cells in islice(grid(), ROWS_ABOVE_HEADER):
        if 1 < len(cells) <= MAX_COLUMNS:
            # Spreadsheets add empty columns at the right.
            columns = [column_name(_with_currency(cell)) for cell in cells]
            while columns and not columns[-1]:
                columns.pop()
            yield Table(grid, line, _distinct(columns), usual_decimal_mark, typed)
        if line == 0:  # the format has a header of its own
            return


def _with_currency(heading: str) -> str:
    return heading.replace("€", " eur ").replace("£", " gbp ")


def _distinct(columns: list[str]) -> tuple[str, ...]:
    """A column with no name, or with an earlier one's, is named after its place."""
    return tuple(
        name if name and name not in columns[:place] else f"{name or 'column'}_{place + 1}"
        for place, name in enumerate(columns)
    )


def _delimited(document: Document, encoding: str, separator: str) -> Grid:
    def grid() -> Iterator[tuple[int, Sequence[str]]]:
        csv.field_size_limit(MAX_RECORD_BYTES)
        with io.TextIOWrapper(document.open(), encoding, errors="replace", newline="") as text:
            rows = csv.reader(bounded_lines(text), delimiter=separator, skipinitialspace=True)
            line = 1
            try:
                for cells in rows:
                    yield line, cells
                    line = rows.line_num + 1
            except csv.Error:
                raise UnreadableFile(f"line {line} opens a quoted cell that never closes") from None

    return grid


def bounded_lines(text: io.TextIOWrapper) -> Iterator[str]:
    while line := text.readline(MAX_RECORD_BYTES):
        if len(line) == MAX_RECORD_BYTES:
            raise UnreadableFile(TOO_LONG)
        yield line.removeprefix("\ufeff")
