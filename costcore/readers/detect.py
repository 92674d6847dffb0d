"""Choose a document's reader by its content, and feed the reader its records."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

import msgspec

from costcore.calls import Call
from costcore.errors import BadRow, UnreadableFile
from costcore.readers import json_records
from costcore.readers.files import Document
from costcore.readers.formats import JSON_FORMATS, TABLE_FORMATS
from costcore.readers.json_records import MAX_RECORD_BYTES, TOO_LONG, Layout, Records
from costcore.readers.reader import JsonReader, Reader, Reading, TableReader, content_id
from costcore.readers.tables import Table, candidate_tables

RECORDS_TO_RECOGNISE = 2000
UNRECOGNISED = "not a usage log in a format that costcore knows"

_BATCH = 2048
_OPENS_AS_JSON = re.compile(rb"(\A[\xef\xbb\xbf\xff\xfe\s\0]*|\n)(\[[\s\0]*)*\{|\A\W*\[\s*\]")
_FAULTS = (msgspec.DecodeError, BadRow, UnicodeDecodeError, RecursionError)

Batches = Iterator[tuple[Reader, list[Call]]]


@dataclass(frozen=True)
class JsonPlan:
    format: type[JsonReader]
    layout: Layout
    opening: str
    wrapper: str | None = None  # the key of the list that holds the records, as in {"data": [...]}


def read_document(document: Document, reading: Reading) -> Batches:
    """The document's calls, a batch at a time; `reading` gathers the rest."""
    if not document.head.strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"):
        raise UnreadableFile("the file is empty")
    if document.head.startswith(b"PAR1"):
        from costcore.readers.saved_ledger import read_saved_ledger

        return read_saved_ledger(document, reading)
    if plan := plan_json(document):
        return read_json(document, plan, reading)
    for table in candidate_tables(document):
        for table_format in TABLE_FORMATS:
            if table_format.claims(frozenset(table.columns)):
                return read_table(table, table_format, reading)
    raise UnreadableFile(_why_unrecognised(document))


def plan_json(document: Document) -> JsonPlan | None:
    if not _OPENS_AS_JSON.search(document.head):
        return None
    layout = json_records.layout_of(document.head)
    opening = ""
    with document.open() as stream:
        for _, raw in islice(_records(stream, document, layout), RECORDS_TO_RECOGNISE):
            for record in _objects(raw):
                opening = opening or content_id(record)
                for wrapper, inner in _candidates(record):
                    for json_format in JSON_FORMATS:
                        if json_format.claims(inner):
                            return JsonPlan(json_format, layout, content_id(inner) if wrapper else opening, wrapper)
    return None


def read_json(document: Document, plan: JsonPlan, reading: Reading) -> Batches:
    reader = plan.format(reading, plan.opening)
    reading.format = reader.name
    decode, read = msgspec.json.Decoder(reader.record, strict=False).decode, reader.read
    rows = 0
    with document.open() as stream:
        records = _records(stream, document, plan.layout)
        for reader.line, raw in _unwrapped(records, plan.wrapper) if plan.wrapper else records:
            rows += 1
            try:
                read(decode(raw))
            except _FAULTS as fault:
                rows += _read_again(reader, raw, fault) - 1
            if not rows % _BATCH:
                yield _batch(reader)
    reading.rows = rows
    reader.finish()
    yield _batch(reader)


def read_table(table: Table, table_format: type[TableReader], reading: Reading) -> Batches:
    reader = table_format(reading, content_id(next(table.rows(), None)), table.cells())
    reading.format = reader.name
    columns, width = table.columns, len(table.columns)
    for reader.line, cells in table.lines():
        reading.rows += 1
        try:
            if len(cells) < width or "".join(cells[width:]).strip():
                raise BadRow(f"the row has {len(cells)} cells and the header has {width}")
            reader.read(dict(zip(columns, cells, strict=False)))
        except BadRow as fault:
            reader.warn(str(fault))
        if not reading.rows % _BATCH:
            yield _batch(reader)
    reader.finish()
    yield _batch(reader)


def _batch(reader: Reader) -> tuple[Reader, list[Call]]:
    calls, reader.calls = reader.calls, []
    return reader, calls


def _records(stream: IO[bytes], document: Document, layout: Layout) -> Records:
    return json_records.lines(stream) if layout == "lines" else json_records.values(stream, document.head)


def _pieces(raw: bytes) -> list[bytes]:
    """The values on a line that is not one clean record: it may have a byte-order mark, a comma, or two records."""
    if len(raw) >= MAX_RECORD_BYTES:
        raise UnreadableFile(TOO_LONG)
    return [piece for _, piece in json_records.values(io.BytesIO(raw), b"{}")]


def _objects(raw: bytes) -> Iterator[dict[str, Any]]:
    try:
        yield msgspec.json.decode(raw, type=dict[str, Any])
    except _FAULTS:
        for piece in _pieces(raw)[:RECORDS_TO_RECOGNISE]:
            with suppress(*_FAULTS):
                yield msgspec.json.decode(_repaired(piece), type=dict[str, Any])


def _candidates(record: dict[str, Any]) -> Iterator[tuple[str | None, dict[str, Any]]]:
    yield None, record
    for key, value in record.items():
        if isinstance(value, list):
            yield from ((key, item) for item in value[:50] if isinstance(item, dict))


def _unwrapped(records: Records, wrapper: str) -> Records:
    for line, raw in records:
        try:
            inner = msgspec.json.decode(raw, type=dict[str, msgspec.Raw])[wrapper]
            yield from ((line, bytes(item)) for item in msgspec.json.decode(inner, type=list[msgspec.Raw]))
        except (*_FAULTS, KeyError):
            yield line, raw


def _repaired(piece: bytes) -> bytes:
    """JSON as Python and JavaScript write it: NaN is null, and half an emoji in a cut-off reply is harmless."""
    piece = re.sub(rb"(?<=[:,\[])\s*(NaN|-?Infinity)(?=\s*[,}\]])", b"null", piece)
    return re.sub(rb"\\u[dD][89a-fA-F][0-9a-fA-F]{2}(?:\\u[dD][c-fC-F][0-9a-fA-F]{2})?", _whole_character, piece)


def _whole_character(escape: re.Match[bytes]) -> bytes:
    return escape[0] if len(escape[0]) == 12 else rb"\ufffd"


def _read_again(reader: JsonReader, raw: bytes, fault: Exception) -> int:
    """Read what can be saved of a record that failed, list the rest, and return how many rows it held."""
    if isinstance(fault, BadRow):
        reader.warn(str(fault))
        return 1
    pieces = _pieces(raw)
    for piece in pieces:
        try:
            reader.read(msgspec.json.decode(_repaired(piece), type=reader.record, strict=False))
        except _FAULTS as again:
            reader.warn(_reason(again))
            if not isinstance(again, msgspec.ValidationError | BadRow):
                return 1
    return len(pieces)


def _reason(fault: Exception) -> str:
    if isinstance(fault, RecursionError):
        return "the JSON is nested too deeply"
    if isinstance(fault, msgspec.ValidationError):
        reason, _, path = str(fault).partition(" - at `$.")
        if "`int` >= 0" in reason:
            return f"{path.rstrip('`')} is negative"
        return f"{path.rstrip('`') or 'the record'}: {reason.replace('`', '').lower()}"
    if isinstance(fault, BadRow):
        return str(fault)
    return "the JSON is cut off" if "truncated" in str(fault) else "not valid JSON"


def _why_unrecognised(document: Document) -> str:
    if _OPENS_AS_JSON.match(document.head) or document.head.startswith(b"[["):
        with document.open() as stream:
            first = next(_records(stream, document, json_records.layout_of(document.head)), None)
        if first is None:
            return "the file holds no records"
        try:
            msgspec.json.decode(_repaired(_pieces(first[1])[0]))
        except (*_FAULTS, IndexError) as fault:
            return f"line {first[0]}: {_reason(fault)}"
        return "JSON, but with no token usage in a format that costcore knows"
    return UNRECOGNISED
