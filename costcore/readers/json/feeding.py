"""Feed a JSON document's records to its reader, and save what can be saved of the broken ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec

from costcore.errors import BadRow
from costcore.readers.formats.usage_reader import UsageReader, mapping_of_keys
from costcore.readers.json import records as json_records
from costcore.readers.json.log_lines import logged_records
from costcore.readers.json.records import Layout, Records
from costcore.readers.reader import BATCH, NO_USAGE, Batches, JsonReader, Reading
from costcore.readers.sources.files import Document
from costcore.readers.tables.mapping import ColumnMapping

_FAULTS = (*json_records.FAULTS, BadRow)


@dataclass(frozen=True)
class JsonPlan:
    format: type[JsonReader]
    layout: Layout
    wrapper: str | None = None  # the key of the list that holds the records, as in {"data": [...]}


def read_json(document: Document, plan: JsonPlan, reading: Reading, mappings: Sequence[ColumnMapping] = ()) -> Batches:
    with document.open() as stream:
        records = json_records.records(stream, document.head, plan.layout)
        yield from read_records(_unwrapped(records, plan) if plan.wrapper else records, plan.format, reading, mappings)


def read_records(
    records: Records, json_format: type[JsonReader], reading: Reading, mappings: Sequence[ColumnMapping]
) -> Batches:
    if issubclass(json_format, UsageReader):
        reading.mapping = mapping_of_keys(mappings)
    reader = json_format(reading)
    reading.format = reader.name
    decode, read = _decoder(reader.record).decode, reader.read
    pass_over = reader.passed_over.match if reader.passed_over else None
    rows = passed = 0
    for line, raw in records:
        reader.line = line
        if pass_over and pass_over(raw) and raw.endswith((b"}\n", b"}\r\n")):  # one that is cut off is listed
            passed += 1
            continue
        rows += 1
        reader.raw = raw
        try:
            read(decode(raw))
        except _FAULTS as fault:
            rows += _read_again(reader, raw, fault) - 1
        if not rows % BATCH:
            yield reader.batch()
    reading.rows += rows + passed
    if passed:
        reader.skip(NO_USAGE, passed)
    reader.finish()
    yield reader.batch()


def reason_for(fault: Exception, record: Any = Any) -> str:
    """Why a record of this type could not be read, in plain words."""
    if isinstance(fault, RecursionError):
        return "the JSON is nested too deeply; the limit is about 1,000 levels"
    if isinstance(fault, msgspec.ValidationError):
        from costcore.mistakes import explain

        field, reason = explain(fault, record)
        if not field:
            return "the record is not a JSON object"
        return f"{field} is negative" if "`int` >= 0" in str(fault) else f"{field}: {reason}"
    if isinstance(fault, BadRow):
        return str(fault)
    return "the JSON is cut off" if "truncated" in str(fault) else "not valid JSON"


@cache
def _decoder(record: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(record, strict=False)


def _unwrapped(records: Records, plan: JsonPlan) -> Records:
    """The items of the plan's list, and those of any other list beside it that are of the same format."""
    for line, raw in records:
        try:
            members = msgspec.json.decode(raw, type=dict[str, msgspec.Raw])
            items = msgspec.json.decode(members.pop(plan.wrapper or ""), type=list[msgspec.Raw])
        except (*_FAULTS, KeyError):
            yield line, raw
            continue
        yield from ((line, bytes(item)) for item in items)
        for member in members.values():
            if bytes(member).startswith(b"["):
                others = filter(plan.format.claims, json_records.objects_in(bytes(member)))
                yield from ((line, msgspec.json.encode(item)) for item in others)


def _read_again(reader: JsonReader, raw: bytes, fault: Exception) -> int:
    """Read what can be saved of a record that failed, list the rest, and return how many rows it held."""
    if isinstance(fault, BadRow):
        reader.give_up(fault)
        return 1
    pieces = json_records.pieces_of(raw)
    if pieces and not pieces[0].startswith((b'{"', b"{\n", b"{ ", b"{\r")):  # it may have a logging prefix
        pieces = [record for _, record in logged_records([(reader.line, raw)])] or pieces
    for piece in pieces:
        reader.raw = piece
        try:
            reader.read(_decoder(reader.record).decode(piece))
        except _FAULTS as again:
            reader.give_up(reason_for(again, reader.record))
            if not isinstance(again, msgspec.ValidationError | BadRow):
                return 1
    return len(pieces)
