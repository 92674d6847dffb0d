"""What the readers of tables build on: one kind takes a row at a time, the other a column at a time."""

import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from itertools import compress
from typing import ClassVar, TypeVar

from costcore.calls import Call
from costcore.errors import BadRow
from costcore.readers.call_columns import CallColumns
from costcore.readers.reader import Reader, Reading
from costcore.readers.tables.cells import Cells, Row, kept_without
from costcore.readers.tables.column_blocks import Columns
from costcore.readers.tables.grids import Block
from costcore.readers.tables.mapping import ColumnMapping, column_name
from costcore.readers.tables.usual_names import is_no_count

T = TypeVar("T")


class TableReader(Reader):
    """A format of rows under a header. Column names arrive in snake case."""

    # The columns of tokens that the format reads, or that restate those. A count in any other is not understood.
    known_counts: ClassVar[re.Pattern[str] | None] = None
    unknown_counts: Sequence[str] = ()

    def __init__(self, reading: Reading, cells: Cells) -> None:
        super().__init__(reading)
        self.cells = cells

    @staticmethod
    @abstractmethod
    def claims(columns: frozenset[str]) -> bool:
        """Whether a table with these columns is of this format."""

    def look_at(self, header: Sequence[str], mapping: ColumnMapping) -> None:
        """Called before the first row."""
        if self.known_counts:
            ignored = set(map(column_name, mapping.ignore))
            about_tokens = (name for name in header if "token" in name and not is_no_count(name))
            self.unknown_counts = [
                name for name in about_tokens if name not in ignored and not self.known_counts.fullmatch(name)
            ]

    @abstractmethod
    def read_block(self, block: Block, header: Sequence[str]) -> list[Call] | CallColumns: ...


class RowReader(TableReader):
    @abstractmethod
    def read(self, row: Row) -> None: ...

    def read_block(self, block: Block, header: Sequence[str]) -> list[Call]:
        for line, cells in block.rows():
            self.line = line
            try:
                self.read(dict(zip(header, cells, strict=True)))
            except BadRow as fault:
                self.give_up(fault)
        return self.batch()[1]

    def optional(self, read: Callable[[Row, str], T], row: Row, column: str) -> T | None:
        """A cell that the row's tokens can do without."""
        try:
            return read(row, column)
        except BadRow as fault:
            self.warn(kept_without(fault))
            return None

    def not_understood(self, row: Row) -> dict[str, int] | None:
        counts = {name: self.cells.as_loose_count(row[name], name) for name in self.unknown_counts}
        return {name: count for name, count in counts.items() if count} or None


class ColumnReader(TableReader):
    """Several times as quick, for a table that has a short row for every call."""

    @abstractmethod
    def read(self, columns: Columns) -> CallColumns:
        """The fields of a call for each row, lost rows too."""

    def read_block(self, block: Block, header: Sequence[str]) -> CallColumns:
        columns = Columns(block, header, self.cells)
        calls = self.read(columns)
        calls["line"] = list(block.lines)
        for place, warning in columns.warnings:
            if place not in columns.faults:
                self.line = block.lines[place]
                self.warn(warning)
        for place, fault in sorted(columns.faults.items()):
            self.line = block.lines[place]
            self.give_up(fault)
        if columns.faults:
            kept = [place not in columns.faults for place in range(columns.size)]
            return {field: list(compress(values, kept)) for field, values in calls.items()}
        return calls
