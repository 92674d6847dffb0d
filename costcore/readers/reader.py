"""What every format's reader builds on: it is given records, and adds calls, skips and problems."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from hashlib import blake2b
from typing import Any, ClassVar, TypeVar

import msgspec

from costcore.calls import Call
from costcore.readers.call_columns import CallColumns
from costcore.readers.tables.mapping import ColumnMapping

MAX_PROBLEMS = 1000
BATCH = 2048  # rows read between two writes
NO_USAGE = "a line with no usage"

Batches = Iterator[tuple["Reader", list[Call] | CallColumns]]
Progress = Callable[[int, int], None]  # bytes read, and bytes in all

R = TypeVar("R", bound="Reader")
_encode = msgspec.json.Encoder().encode


class Shared(msgspec.Struct, frozen=True):
    """Who made a file with `costcore share`, and when, in microseconds since 1970."""

    user: str
    time: int


class Reading(msgspec.Struct, omit_defaults=True):
    """How reading one file went."""

    name: str
    dimensions: frozenset[str] | None = None  # those that the ledger will keep, with `tags`; None for all
    with_pieces: bool = False  # the profile may be asked for, so a reader that can fills `Call.pieces`
    format: str | None = None
    refusal: str | None = None
    rows: int = 0
    kept: int = 0
    merged: int = 0  # rows that restated a call of the same file
    skipped: dict[str, int] = {}  # rows that are not usage, by reason
    problems: list[tuple[int | None, str]] = []
    problem_count: int = 0
    bad_rows: int = 0  # rows given up for one of the problems
    grouping: str | None = None  # for an export of sums or bills: what its rows are grouped by
    header: list[str] = []  # for a table that needs or uses a mapping
    mapping: ColumnMapping | None = None
    lacks_model: bool = False
    doubts: list[str] = []  # for a table: unmapped columns that look like a date or a count
    has_session_totals: bool = False  # some rows are a `session_total`
    states_totals: bool = False  # some rows are of the kind `stated`
    is_agent: bool = False
    is_saved: bool = False  # calls that costcore has counted once already
    shared: Shared | None = None
    threads: list[str] = []  # for Codex: the threads in the file, and those that they were forked from
    forked_from: list[str] = []

    def add_problem(self, line: int | None, reason: str) -> None:
        self.problem_count += 1
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append((line, reason))

    def extend(self, later: "Reading", lines_before: int) -> None:
        """Add the reading of a later byte range of the same file."""
        self.refusal = self.refusal or later.refusal
        self.rows, self.kept = self.rows + later.rows, self.kept + later.kept
        self.merged, self.bad_rows = self.merged + later.merged, self.bad_rows + later.bad_rows
        self.lacks_model |= later.lacks_model
        self.has_session_totals |= later.has_session_totals
        self.states_totals |= later.states_totals
        self.doubts = list(dict.fromkeys((*self.doubts, *later.doubts)))
        for reason, count in later.skipped.items():
            self.skipped[reason] = self.skipped.get(reason, 0) + count
        for line, reason in later.problems:
            if line or (None, reason) not in self.problems:
                self.add_problem(line and line + lines_before, reason)
        self.problem_count += later.problem_count - len(later.problems)


def content_id(*parts: object) -> str:
    """The key of a row in a format with no ids, such as an interval and a model. A later export restates the row."""
    return "~" + blake2b(_encode(parts), digest_size=12).hexdigest()


class Reader(ABC):
    """Reads one file. `read` may raise `BadRow` to give up a row, or `UnreadableFile` to give up the file."""

    name: ClassVar[str]
    how_to_export: ClassVar[str]
    # An agent's own log. What it deletes from the log was still paid for, and no other agent's log has the same calls.
    is_agent: ClassVar[bool] = False
    raw = b""  # the JSON record being read

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.calls: list[Call] = []
        self.line = 0

    def finish(self) -> None:  # noqa: B027
        """Called after the last record, for readers that hold calls back."""

    def batch(self) -> tuple["Reader", list[Call]]:
        """Hand over the calls so far."""
        calls, self.calls = self.calls, []
        return self, calls

    def delegate(self, other: R) -> R:
        """Get another reader ready to read the current record in this one's place: `self.delegate(rows).read(row)`."""
        other.reading, other.line, other.raw, other.calls = self.reading, self.line, self.raw, self.calls
        return other

    def add(self, call: Call) -> None:
        if not call.line:
            call.line = self.line
        self.calls.append(call)

    def supersede(self, identity: str, time: int | None) -> None:
        """Cancel the call with this id in any file, because it restates one that is counted under another id."""
        self.calls.append(Call(identity, time, kind="uncharged", rank=9, id_is_unique=True, line=self.line))
        self.reading.kept -= 1

    def skip(self, reason: str, rows: int = 1) -> None:
        """Pass over a row that is sound but is not usage."""
        skipped = self.reading.skipped
        skipped[reason] = skipped.get(reason, 0) + rows

    def warn(self, reason: str | None) -> None:
        """List a problem with the current line, if there is one."""
        if reason is not None:
            self.reading.add_problem(self.line, reason)

    def give_up(self, reason: object) -> None:
        """List the problem that the current row was lost to."""
        self.reading.bad_rows += 1
        self.warn(str(reason))

    def warn_of_file(self, reason: str) -> None:
        self.reading.add_problem(None, reason)


class JsonReader(Reader):
    """A format of JSON records: one object, an array, JSON Lines, or objects one after another."""

    record: ClassVar[Any]  # the type that each record decodes into
    splittable: ClassVar[bool] = False  # no line depends on another, so workers can share a large file
    passed_over: re.Pattern[bytes] | None = None  # how the records open that need not be decoded

    @classmethod
    def can_be_cut(cls, with_pieces: bool) -> bool:
        """Whether a file can be read from any line on, by several workers or once it has grown."""
        return cls.splittable

    @staticmethod
    @abstractmethod
    def claims(record: Mapping[str, Any]) -> bool:
        """Whether a file with this record in it is of this format."""

    @abstractmethod
    def read(self, record: Any) -> None: ...
