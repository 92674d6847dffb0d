"""A spool holds calls as JSON Lines, which DuckDB loads in one statement. No text reaches it but labels.

A line is a block of calls, as a list for each field that they use.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from costcore.calls import Call
from costcore.errors import CostcoreError
from costcore.readers.call_columns import CallColumns, as_columns
from costcore.readers.fields.ids import Namer
from costcore.readers.fields.private_text import TextRule
from costcore.readers.reader import Reading
from costcore.readers.sources.files import File

MAX_BLOCK_BYTES = 2**20

_SUFFIX = ".blocks"
_encode = msgspec.json.Encoder().encode_lines


class SpoolFull(CostcoreError):
    """Unlike a file that cannot be read, this stops the whole import: a total without some calls would be wrong."""


class Outcome(msgspec.Struct):
    """What came of one document, or of one byte range of it. Its calls carry `number` as their source."""

    number: int
    reading: Reading
    lines: int = 0
    lacks_ids: bool = False
    has_weak_ids: bool = False
    fields: set[str] = set()  # those that its blocks have


@dataclass
class Log:
    """One document that was read. Each of its `ranges` is a number in the spool, and the lines that come before it."""

    file: File
    reading: Reading
    ranges: list[tuple[int, int]] = field(default_factory=list)
    lacks_ids: bool = False
    has_weak_ids: bool = False


@dataclass
class Spool:
    paths: list[Path]
    logs: list[Log]
    fields: set[str]  # all others have their default in every call


def spool_paths(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if path.suffix == _SUFFIX and path.stat().st_size]


class SpoolWriter:
    """Appends to the file at `stem`. `key` is the workspace's, for the digests of text."""

    def __init__(self, stem: Path, key: str, unwanted: frozenset[str] = frozenset()) -> None:
        self._path, self._rule = stem.with_suffix(_SUFFIX), TextRule(key)
        self._left_out, self._waiting = unwanted | {"source"}, bytearray()
        self._fields: set[str] = set()

    def write(self, batches: Iterable[list[Call] | CallColumns], outcome: Outcome) -> None:
        """Rows that were written before a refusal stay in the spool, and are not loaded."""
        namer = Namer()
        for calls in (as_columns(batch, self._left_out) for batch in batches if batch):
            if calls["line"]:
                self._rule.apply(calls)
                namer.name(calls)
                self._write_block(calls, outcome)
                outcome.fields.update(calls)
        outcome.lacks_ids, outcome.has_weak_ids = namer.lacks_ids, namer.has_weak_ids
        self._fields |= outcome.fields

    def spool(self, logs: list[Log]) -> Spool:
        """Of what this writer alone has written."""
        self.flush()
        return Spool(spool_paths(self._path.parent), logs, self._fields)

    def _write_block(self, calls: CallColumns, outcome: Outcome) -> None:
        block, size = _encode([calls | {"source": outcome.number}]), len(calls["line"])
        if len(block) < MAX_BLOCK_BYTES:
            self._waiting += block
            if len(self._waiting) > MAX_BLOCK_BYTES:
                self.flush()
            outcome.reading.kept += size
        elif size > 1:
            for half in (slice(size // 2), slice(size // 2, size)):
                self._write_block({name: column[half] for name, column in calls.items()}, outcome)
        elif calls.pop("pieces", None):
            self._write_block(calls, outcome)
        else:
            reason = f"its id and names are longer than {MAX_BLOCK_BYTES // 2**20} MB"
            outcome.reading.add_problem(calls["line"][0], reason)

    def flush(self) -> None:
        try:
            with self._path.open("ab") as file:
                file.write(self._waiting)
            self._waiting.clear()
        except OSError as error:
            raise SpoolFull(
                f"The temporary folder {self._path.parents[1]} cannot be written to ({error.strerror}), so nothing was "
                "imported. Free some space, or name another folder in TMPDIR."
            ) from None
