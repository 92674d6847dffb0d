"""Delimited text to rows under a header, wherever the header is and whatever separates the cells."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from costcore.errors import UnreadableFile
from costcore.readers.cells import Cells, Row
from costcore.readers.files import Document
from costcore.readers.json_records import MAX_RECORD_BYTES, TOO_LONG
from costcore.readers.tags import snake_case

ROWS_ABOVE_HEADER = 30

Grid = Callable[[], Iterator[tuple[int, Sequence[str]]]]


@dataclass(frozen=True)
class Table:
    """One way to see a document as a table. `grid` starts from the top each time, and gives line numbers."""

    grid: Grid
    header_line: int
    columns: tuple[str, ...]
    usual_decimal_mark: str | None

    def lines(self) -> Iterator[tuple[int, Sequence[str]]]:
        """The rows under the header, less empty ones and repeats of the header."""
        header: Sequence[str] = ()
        for line, cells in self.grid():
            if line == self.header_line:
                header = cells
            elif line > self.header_line and "".join(cells).strip() and cells[1:] != header[1:]:
                yield line, cells

    def rows(self) -> Iterator[Row]:
        return (dict(zip(self.columns, cells, strict=False)) for _, cells in self.lines())

    def cells(self) -> Cells:
        return Cells(self.rows, self.usual_decimal_mark)


def candidate_tables(document: Document) -> Iterator[Table]:
    """Every separator with every early row as the header, for the formats to claim."""
    from charset_normalizer import from_bytes

    sample = from_bytes(document.head, cp_isolation=["utf_8", "utf_16", "utf_16_le", "cp1252"], threshold=1).best()
    if sample is None:
        return
    for separator, decimal_mark in ((",", "."), (";", ","), ("\t", None), ("|", None)):
        yield from headed(_delimited(document, sample.encoding, separator), decimal_mark)


def headed(grid: Grid, usual_decimal_mark: str | None) -> Iterator[Table]:
    for line, cells in islice(grid(), ROWS_ABOVE_HEADER):
        if len(cells) > 1:
            # Spreadsheets add empty columns at the right.
            columns = [snake_case(cell[:200].lower() if cell.isupper() else cell[:200]) for cell in cells]
            while columns and not columns[-1]:
                columns.pop()
            yield Table(grid, line, tuple(columns), usual_decimal_mark)


def _delimited(document: Document, encoding: str, separator: str) -> Grid:
    def grid() -> Iterator[tuple[int, Sequence[str]]]:
        csv.field_size_limit(MAX_RECORD_BYTES)
        with io.TextIOWrapper(document.open(), encoding, errors="replace", newline="") as text:
            rows = csv.reader(_bounded_lines(text), delimiter=separator, skipinitialspace=True)
            line = 1
            try:
                for cells in rows:
                    yield line, cells
                    line = rows.line_num + 1
            except csv.Error:
                raise UnreadableFile(f"line {line} opens a quoted cell that never closes") from None

    return grid


def _bounded_lines(text: io.TextIOWrapper) -> Iterator[str]:
    while line := text.readline(MAX_RECORD_BYTES):
        if len(line) == MAX_RECORD_BYTES:
            raise UnreadableFile(TOO_LONG)
        yield line.removeprefix("\ufeff")
