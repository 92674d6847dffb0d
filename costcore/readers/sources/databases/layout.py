"""A table's layout: the SQL for each value of a record, and the reader that makes calls of such records."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from costcore.calls import Call
from costcore.readers.call_columns import as_calls
from costcore.readers.detect import read_document
from costcore.readers.fields.tags import DIMENSION_OF, snake_case
from costcore.readers.reader import Reading
from costcore.readers.sources.databases.engine import Row
from costcore.readers.sources.files import documents, upload
from costcore.readers.tables.mapping import ColumnMapping

# These differ from call to call, so a sum has none of them.
OF_ONE_CALL = frozenset(("id", "session", "request", "task", "turn", "attempt", "retry_reason", "latency_ms"))

Path = tuple[str, ...]
Numbered = Iterator[tuple[int, Call]]  # each call, after the place of its row

_encode = msgspec.json.Encoder(decimal_format="number").encode


@dataclass(frozen=True)
class Field:
    """Counts and amounts are added up. Only rows that agree in their texts are added together."""

    path: Path  # its place in the record
    sql: str
    kind: Literal["count", "amount", "text", "json"] = "text"
    role: str | None = None  # for a count: what it means, in the table of spellings
    dimension: str | None = None  # for a text that pricing does not need: what people call it
    only_in_sums: bool = False
    # For a count that the reader may work out and use in its role, in place of the logged one: which way of reading.
    alternative: str | None = None


@dataclass(frozen=True)
class Rows:
    """Which rows a table has, and when. It is known before the keys inside those rows are."""

    source: str
    moment: str
    condition: str = "true"
    changed_at: str | None = None  # when a row was last written, where the table says


@dataclass(frozen=True)
class Layout:
    rows: Rows
    fields: Sequence[Field]
    # It is given the fields that were fetched, and rows of a time in microseconds followed by their values.
    read: Callable[[Sequence[Field], Iterable[Row], Reading], Numbered]
    never_summed: str = "false"  # the rows that the reader must see one by one


def dimension_of_key(key: str, asked_for: Collection[str]) -> str | None:
    """Any other key of a call's metadata may hold a prompt, and is not fetched."""
    name = snake_case(key[:200])
    return DIMENSION_OF.get(name) or (name if name in asked_for else None)


def read_as_json(
    time_key: str, mappings: Sequence[ColumnMapping]
) -> Callable[[Sequence[Field], Iterable[Row], Reading], Numbered]:
    """Hands the rows to the reader of the same records in a file."""
    answers = [msgspec.structs.replace(mapping, columns={}) for mapping in mappings if not mapping.header]

    def read(fields: Sequence[Field], rows: Iterable[Row], reading: Reading) -> Numbered:
        lines = b"".join(_encode({time_key: row[0], **record_of(fields, row[1:])}) + b"\n" for row in rows)
        return read_as_file(lines, reading, 1, answers) if lines else iter(())

    return read


def record_of(fields: Sequence[Field], values: Row) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for field, value in zip(fields, values, strict=True):
        if value is None or (value == "" and len(field.path) > 1):
            continue
        inner = record
        for key in field.path[:-1]:
            inner = inner.setdefault(key, {})
        inner[field.path[-1]] = msgspec.json.decode(value) if field.kind == "json" and value else value
    return record


def read_as_file(content: bytes, reading: Reading, first_line: int, mappings: Sequence[ColumnMapping] = ()) -> Numbered:
    for document in documents(upload(reading.name, content)):
        for _, batch in read_document(document, reading, mappings):
            for call in as_calls(batch):
                yield call.line - first_line, call
