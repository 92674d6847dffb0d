"""Choose a document's reader by its content, and feed the reader its records."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import IO, Any, Literal

import msgspec

from costcore.errors import BadRow, UnreadableFile
from costcore.readers import json_records
from costcore.readers.files import Document
from costcore.readers.formats import JSON_FORMATS, TABLE_FORMATS
from costcore.readers.formats.events import Events
from costcore.readers.formats.responses import Responses
from costcore.readers.formats.streams import Streams
from costcore.readers.grids import parquet_grid, record_grid, sheet_grid
from costcore.readers.json_records import MAX_RECORD_BYTES, TOO_LONG, Layout, Records
from costcore.readers.lean import lean_decoder
from costcore.readers.mapping import ColumnMapping
from costcore.readers.reader import BATCH, NO_USAGE, Batches, JsonReader, Reading, content_id
from costcore.readers.saved_ledger import is_saved_ledger, read_saved_ledger
from costcore.readers.table_reading import own_table, read_own_table, read_table
from costcore.readers.tables import Table, bounded_lines, candidate_tables, headed

RECORDS_TO_RECOGNISE = 2000
UNRECOGNISED = "not a usage log in a format that costcore knows"

_OPENS_AS_JSON = re.compile(rb"(\A[\xef\xbb\xbf\xff\xfe\s\0]*|\n)(\[[\s\0]*)*\{|\A\W*\[\s*\]")
_OPENS_AS_EVENTS = re.compile(rb"(\A[\xef\xbb\xbf\xff\xfe]*|[\r\n])[ \t]*data: *\{")
_RESULT_WITHIN = 50  # records
_MAX_FIRST_LINE = 2**22
_CONVERSATIONS = "a conversation export, which has no token counts; the Conversation page estimates its cost"
_WRAPPERS = ("data", "rows", "records", "results", "items", "logs", "calls", "events", "usage", "requests", "entries")
_FAULTS = (msgspec.DecodeError, BadRow, UnicodeDecodeError, RecursionError)

_decode_object = msgspec.json.Decoder(dict[str, Any]).decode


@dataclass(frozen=True)
class JsonPlan:
    format: type[JsonReader]
    layout: Layout | Literal["events"]
    opening: str
    wrapper: str | None = None  # the key of the list that holds the records, as in {"data": [...]}


def read_document(
    document: Document, reading: Reading, mappings: Sequence[ColumnMapping] = (), part: Document | None = None
) -> Batches:
    """The calls of the document, or of a `part` of a CSV file, a batch at a time; `reading` gathers the rest."""
    if not document.head.strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"):
        raise UnreadableFile("the file is empty")
    if document.head.startswith(b"PAR1") and is_saved_ledger(document):
        return read_saved_ledger(document, reading)
    if plan := plan_json(document):
        return read_json(document, plan, reading)
    tables = []
    for table in candidate_tables(document, part) if part else tables_of(document):
        for table_format in TABLE_FORMATS:
            if table_format.claims(frozenset(table.columns)):
                return read_table(table, table_format, reading)
        tables.append(table)
    if own := own_table(tables, mappings):
        return read_own_table(own, mappings, reading)
    raise UnreadableFile(_why_unrecognised(document))


def tables_of(document: Document) -> Iterator[Table]:
    """Each way to see the document as a table."""
    if document.sheet is not None:
        yield from headed(sheet_grid(document), ".")
    elif document.head.startswith(b"PAR1"):
        yield from headed(parquet_grid(document), ".", typed=True)
    elif _OPENS_AS_JSON.match(document.head):
        yield from headed(record_grid(lambda: _flat_records(document)), ".", typed=True)
    else:
        yield from candidate_tables(document)


def is_delimited(document: Document) -> bool:
    """Whether the document, if it is no JSON format, is text in which a newline byte ends a line."""
    return (
        b"\0" not in document.head and not document.head.startswith(b"PAR1") and not _OPENS_AS_JSON.match(document.head)
    )


def plan_json(document: Document) -> JsonPlan | None:
    is_binary = document.sheet is not None or document.head.startswith(b"PAR1")
    layout: Layout | Literal["events"] = _layout(document)
    if b"data:" in (head := document.head.replace(b"\0", b"")) and _OPENS_AS_EVENTS.search(head):
        layout = "events"
    if is_binary or not (layout == "events" or _OPENS_AS_JSON.search(document.head)):
        return None
    opening = ""
    with document.open() as stream:
        raws = (raw for _, raw in islice(_records(stream, document, layout), RECORDS_TO_RECOGNISE))
        records = (record for raw in raws for record in _objects(raw))
        for record in records:
            opening = opening or content_id(record)
            if layout == "events":
                return JsonPlan(Streams, layout, opening)
            for wrapper, inner in _candidates(record):
                for json_format in JSON_FORMATS:
                    if json_format.claims(inner):
                        # Result events may follow the responses that they are about, and their reader takes both.
                        if json_format is Responses and any(map(Events.claims, islice(records, _RESULT_WITHIN))):
                            json_format = Events
                        return JsonPlan(json_format, layout, content_id(inner) if wrapper else opening, wrapper)
    return None


def read_json(document: Document, plan: JsonPlan, reading: Reading) -> Batches:
    reader = plan.format(reading, plan.opening)
    reading.format = reader.name
    lean = lean_decoder(reader.record) if vars(plan.format).get("lean") else None
    decode, read = (lean or _decoder(reader.record)).decode, reader.read
    pass_over = reader.passed_over.match if reader.passed_over else None
    rows = passed = 0
    with document.open() as stream:
        records = _records(stream, document, plan.layout)
        for line, raw in _unwrapped(records, plan.wrapper) if plan.wrapper else records:
            reader.line = line
            if pass_over and pass_over(raw) and raw.endswith(b"}\n"):  # one that is cut off is still listed
                passed += 1
                continue
            rows += 1
            try:
                read(decode(raw))
            except _FAULTS as fault:
                rows += _read_again(reader, raw, fault) - 1
                if lean and isinstance(fault, msgspec.ValidationError):
                    lean.learn(raw)
                    decode = lean.decode
            if not rows % BATCH:
                yield reader.batch()
    reading.rows += rows + passed
    if passed:
        reading.skipped[NO_USAGE] = reading.skipped.get(NO_USAGE, 0) + passed
    reader.finish()
    yield reader.batch()


@cache
def _decoder(record: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(record, strict=False)


def _layout(document: Document) -> Layout:
    """A Codex rollout opens with its instructions, on a line that is longer than the head."""
    if b"\n" in document.head:
        return json_records.layout_of(document.head)
    with document.open() as stream:
        return json_records.layout_of(stream.readline(_MAX_FIRST_LINE) + stream.read(4))


def _records(stream: IO[bytes], document: Document, layout: Layout | Literal["events"]) -> Records:
    if layout == "events":
        return _event_data(stream, document.head)
    return json_records.lines(stream) if layout == "lines" else json_records.values(stream, document.head)


def _event_data(stream: IO[bytes], head: bytes) -> Records:
    """The JSON of each `data:` line of server-sent events."""
    text = io.TextIOWrapper(stream, json.detect_encoding(head), errors="replace")
    for number, line in enumerate(bounded_lines(text), 1):
        data = line.strip().removeprefix("data:").lstrip()
        if data.startswith("{"):
            yield number, data.encode()


def _flat_records(document: Document) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """The objects of a JSON file; of an object that only wraps a list, the objects in the list."""
    with document.open() as stream:
        for line, raw in _records(stream, document, _layout(document)):
            try:
                records = [_decode_object(raw)]
            except _FAULTS:
                records = list(_objects(raw))
            if not records and raw.strip(b"[],\r\n\t "):
                yield line, None
            for record in records:
                if "chat_messages" in record or ("mapping" in record and "current_node" in record):
                    raise UnreadableFile(_CONVERSATIONS)
                if list not in map(type, record.values()):
                    yield line, record
                    continue
                items = next((record[key] for key in _WRAPPERS if type(record.get(key)) is list), None)
                is_wrapper = items and type(items[0]) is dict and len(items[0]) >= len(record)
                for item in items if items and is_wrapper else [record]:
                    yield line, item if type(item) is dict else None


def _pieces(raw: bytes) -> list[bytes]:
    """The values on a line that is not one clean record: it may have a byte-order mark, a comma, or two records."""
    if len(raw) >= MAX_RECORD_BYTES:
        raise UnreadableFile(TOO_LONG)
    return [piece for _, piece in json_records.values(io.BytesIO(raw), b"{}")]


def _objects(raw: bytes) -> Iterator[dict[str, Any]]:
    try:
        yield _decode_object(raw)
    except _FAULTS:
        for piece in _pieces(raw)[:RECORDS_TO_RECOGNISE]:
            with suppress(*_FAULTS):
                yield _decode_object(_repaired(piece))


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
        reader.give_up(fault)
        return 1
    pieces = _pieces(raw)
    for piece in pieces:
        try:
            reader.read(msgspec.json.decode(_repaired(piece), type=reader.record, strict=False))
        except _FAULTS as again:
            reader.give_up(_reason(again))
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
            first = next(_records(stream, document, _layout(document)), None)
        if first is None:
            return "the file holds no records"
        try:
            msgspec.json.decode(_repaired(_pieces(first[1])[0]))
        except (*_FAULTS, IndexError) as fault:
            return f"line {first[0]}: {_reason(fault)}"
        return "JSON, but with no token usage in a format that costcore knows"
    if document.sheet is None and document.head.startswith((b"//", b"/*", b"#", b"```")) and b"{" in document.head:
        return "a comment or a code fence comes before the JSON; remove it"
    return UNRECOGNISED if document.sheet is None else "the sheet has no table of usage"
