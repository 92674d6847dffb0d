"""Read a block of a table's rows a column at a time, for tables that have a row for every call.

Each distinct value of a column is read once, and no object is made for a row. That is about three times as quick as
reading row by row, which is why both ways are kept.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import compress, repeat
from typing import Any, TypeVar

from costcore.calls import Call
from costcore.errors import BadRow
from costcore.readers.call_columns import CallColumns
from costcore.readers.tables.cells import Cells, Row, as_text, kept_without
from costcore.readers.tables.grids import Block

T = TypeVar("T")


class Columns:
    """`faults` has the rows that are lost, by their place in the block, and `warnings` the ones that are kept.

    A cell that cannot be read loses its row, unless its column is `optional`.
    """

    def __init__(self, block: Block, names: Sequence[str], cells: Cells) -> None:
        self.cells, self.size = cells, len(block.lines)
        self.raw = dict(zip(names, block.columns, strict=True))
        self.faults: dict[int, str] = {}
        self.warnings: list[tuple[int, str]] = []

    def __getitem__(self, name: str) -> Sequence[str]:
        return self.raw.get(name) or [""] * self.size

    def texts(self, name: str) -> list[str | None]:
        return self._read(self[name], as_text)

    def labels(self, name: str, meaning: Callable[[str | None], T]) -> list[T]:
        return self._read(self[name], lambda text: meaning(as_text(text)))

    def counts(self, name: str, optional: bool = False) -> list[int]:
        return self._read(self[name], self.cells.as_count, name, instead=0, optional=optional)

    def times(self, name: str) -> list[int | None]:
        return self._read(self[name], self.cells.as_time, name)

    def amounts(self, name: str, optional: bool = False) -> list[int | None]:
        return self._read(self[name], self.cells.as_amount, name, optional=optional)

    def each(self, read: Callable[[Row], T], *names: str, instead: Any = None) -> list[T]:
        """What `read` makes of these columns in each row."""
        rows = list(zip(*(self[name] for name in names), strict=True))
        return self._read(rows, lambda cells: read(dict(zip(names, cells, strict=True))), instead=instead)

    def not_understood(self, names: Iterable[str]) -> list[dict[str, int] | None]:
        """For each row, its counts above zero in these columns."""
        found: list[dict[str, int] | None] = [None] * self.size
        for name in names:
            counts = self._read(self[name], self.cells.as_loose_count, name)
            for place in compress(range(self.size), counts):
                found[place] = {**(found[place] or {}), name: counts[place]}
        return found

    def give_up(self, where: Iterable[object], reason: str) -> None:
        for place in compress(range(self.size), where):
            self.faults.setdefault(place, reason)

    def take_out(
        self,
        calls: CallColumns,
        whole: str,
        parts: Sequence[str],
        split: Callable[..., str | None],
        where: Iterable[bool],
    ) -> None:
        """Take the parts out of the field that includes them. `split` settles a row where they exceed it."""
        counts, rest = calls[whole], list(calls[whole])
        inside = list(where)
        for part in parts:
            rest = [left - tokens if yes else left for left, tokens, yes in zip(rest, calls[part], inside, strict=True)]
        calls[whole] = rest
        if min(rest) < 0:
            self.mend(
                calls,
                (whole, *parts),
                [left < 0 for left in rest],
                lambda call, place: split(call, counts[place], *(getattr(call, part) for part in parts)),
            )

    def mend(
        self, calls: CallColumns, fields: Sequence[str], where: Iterable[object], fit: Callable[[Call, int], str | None]
    ) -> None:
        """Let `fit` change these fields of some rows, one call at a time, and list what it finds."""
        columns = {field: list(calls[field]) for field in fields}
        for place in compress(range(self.size), where):
            call = Call(**{field: column[place] for field, column in columns.items()})
            if warning := fit(call, place):
                self.warnings.append((place, warning))
            for field, column in columns.items():
                column[place] = getattr(call, field)
        calls.update(columns)

    def _read(
        self, cells: Sequence[Hashable], read: Callable[..., T], *name: str, instead: Any = None, optional: bool = False
    ) -> list[T]:
        distinct = set(cells)
        if len(distinct) > len(cells) // 2:  # such as ids and times, which gain nothing from being remembered
            with suppress(BadRow):
                return list(map(read, cells, *map(repeat, name)))
        values: dict[Hashable, T] = {}
        faults = {}
        for cell in distinct:
            try:
                values[cell] = read(cell, *name)
            except BadRow as fault:
                values[cell], faults[cell] = instead, str(fault)
        if faults:
            self._list(cells, faults, optional)
        return list(map(values.__getitem__, cells))

    def _list(self, cells: Sequence[Hashable], faults: Mapping[Hashable, str], optional: bool) -> None:
        for place, cell in enumerate(cells):
            if cell in faults and optional:
                self.warnings.append((place, kept_without(faults[cell])))
            elif cell in faults:
                self.faults.setdefault(place, faults[cell])
