"""Which format a JSON document's first records show, or why they show none."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import msgspec

from costcore.readers.fields.counts import OTHER_KEYS, flattened, note_unknown
from costcore.readers.fields.ids import PROVIDER_PREFIXES
from costcore.readers.fields.tags import dimension_keys
from costcore.readers.fields.values import first_of, objects_of
from costcore.readers.formats import JSON_FORMATS
from costcore.readers.formats.apis.response_fields import MODEL_KEYS, usage_in
from costcore.readers.formats.apis.streams import Streams
from costcore.readers.formats.mixed_log import MixedLog
from costcore.readers.formats.nested.any_json import AnyJson, usage_found_in
from costcore.readers.formats.nested.finder import parts_beside
from costcore.readers.formats.nested.repeats import EarlierCalls, form_of, says_summary
from costcore.readers.formats.own.events import Events
from costcore.readers.json import records as json_records
from costcore.readers.json.feeding import JsonPlan, reason_for
from costcore.readers.json.records import Layout
from costcore.readers.reader import JsonReader
from costcore.readers.sources.files import Document
from costcore.readers.tables import cells
from costcore.readers.tables.mapping import ColumnMapping, mapping_for, rows_of

RECORDS_TO_RECOGNISE = 2000

_ITEMS_TO_RECOGNISE = 50  # of a list in a record
_BYTES_TO_RECOGNISE = 2**22
_FEWEST_RECORDS = 50  # however long they are
_RESULT_WITHIN = 50  # records
_PROVIDERS_ID = re.compile(f'"responseId"|"id": ?"({"|".join(PROVIDER_PREFIXES)})'.encode())
_NAMED_FORMATS = [known for known in JSON_FORMATS if known is not AnyJson]

Record = dict[str, Any]


def plan_of(
    document: Document, layout: Layout, mappings: Sequence[ColumnMapping] = (), is_last_resort: bool = False
) -> JsonPlan | None:
    """Records that a table's reader understands are left to it, unless this is the last resort."""
    has_nested_usage = is_table = False
    with document.open() as stream:
        raws = (raw for _, raw in json_records.records(stream, document.head, layout))
        if is_last_resort:  # look through the whole file
            raws = (raw for raw in raws if b"oken" in raw or b'sage"' in raw)
        records = _objects(_first_raws(raws))
        for record in records:
            if claim := _claim(record):
                json_format, wrapper = claim
                needs_search = json_format in (MixedLog, Events, Streams) and _has_more_usage(record, wrapper)
                if json_format is MixedLog and not needs_search:
                    is_application_log = has_nested_usage or layout == "prefixed"
                    first = next(filter(MixedLog.claims, objects_of(record[wrapper]))) if wrapper else record
                    needs_search = is_application_log or _has_counts_beside(first) or _ends_in_a_sum(document, layout)
                if needs_search:
                    json_format = AnyJson
                elif json_format is MixedLog and any(map(Events.claims, islice(records, _RESULT_WITHIN))):
                    json_format = Events  # responses that alternate with results are read more quickly so
                return JsonPlan(json_format, layout, wrapper=None if json_format is AnyJson else wrapper)
            if not (has_nested_usage or is_table) and AnyJson.claims(record):
                is_table = not is_last_resort and _is_for_a_table(record, mappings)
                is_table = is_table and not _ends_in_a_sum(document, layout)
                has_nested_usage = not is_table
    return JsonPlan(AnyJson, layout) if has_nested_usage else None


def _first_raws(raws: Iterator[bytes]) -> Iterator[bytes]:
    size = 0
    for number, raw in enumerate(islice(raws, RECORDS_TO_RECOGNISE)):
        yield raw
        size += len(raw)
        if size > _BYTES_TO_RECOGNISE and number >= _FEWEST_RECORDS:
            return


def _objects(raws: Iterable[bytes]) -> Iterator[Record]:
    for raw in raws:
        yield from json_records.objects_in(raw)[:RECORDS_TO_RECOGNISE]


def _claim(record: Record) -> tuple[type[JsonReader], str | None] | None:
    """The format of the record or of the items of a list in it, and then that list's key."""
    for wrapper, inner in _candidates(record):
        for json_format in _NAMED_FORMATS:
            if json_format.claims(inner):
                return json_format, wrapper
    return None


def _candidates(record: Record) -> Iterator[tuple[str | None, Record]]:
    yield None, record
    for key, value in record.items():
        if isinstance(value, list):
            yield from ((key, item) for item in objects_of(value[:_ITEMS_TO_RECOGNISE]))


def _has_more_usage(record: Record, wrapper: str | None) -> bool:
    """Whether there is more to a record than one response, or than one list of responses."""
    if wrapper is None:
        return says_summary(record) or any("[]" in found.path for found in usage_found_in(record))
    rest = {key: value for key, value in record.items() if key != wrapper}
    items = objects_of(record[wrapper][:_ITEMS_TO_RECOGNISE])
    are_linked = any(first_of(item, "parent_id", "parentId", "parent_span_id", "parent_run_id") for item in items)
    if (
        usage_found_in(rest)
        or (are_linked and not any(map(Events.claims, items)))
        or any(_has_more_usage(item, None) for item in items)
    ):
        return True
    if any(map(Streams.claims, items)) or any(map(Events.claims, items)):
        return False
    # Messages of a conversation, or items that need what stands above them.
    is_conversation = any("role" in item and not MixedLog.claims(item) for item in items)
    lack_models = not all(first_of(item, *MODEL_KEYS, "response") for item in items if MixedLog.claims(item))
    return is_conversation or lack_models or bool(dimension_keys(rest))


def _has_counts_beside(record: Record) -> bool:
    """Whether a response has more counts beside its usage, such as a judge's, under a key that no API has."""
    if (usage := usage_in(record)) and parts_beside(usage, record):
        return True
    paths = [found.path for found in usage_found_in(record) if not found.is_summary]
    return len(paths) > 1 and any(path[0] not in MixedLog.record.__annotations__ for path in paths)


def _ends_in_a_sum(document: Document, layout: Layout) -> bool:
    """Whether the last record may add up the others. The quick readers look at one line at a time."""
    line = document.last_line() if layout == "lines" else b""
    if line.startswith(b"{") and (b"oken" not in line or _PROVIDERS_ID.search(line)):
        return False
    with document.open() as stream:
        raws = (raw for _, raw in json_records.records(stream, document.head, layout))
        first_raws = list(_first_raws(raws))
        has_more = next(raws, None) is not None
    first, last_raws = next(_objects(first_raws), {}), reversed([*first_raws, line])
    last = next(filter(None, map(json_records.objects_in, last_raws)), [{}])[-1]
    if form_of(first) == form_of(last) or not (stated := usage_found_in(last)):
        return False
    earlier = EarlierCalls()
    for record in _objects(first_raws):
        found = usage_found_in(record)
        if earlier.are_summed_by(record, found):
            return True
        if earlier.output > stated[0].output:
            return False
        earlier.add(record, found)
    return has_more and earlier.prompt <= stated[0].prompt  # only reading the rest can tell


def _is_for_a_table(record: Record, mappings: Sequence[ColumnMapping]) -> bool:
    """Whether it is one row with known columns, or a list of them. A table keeps more of a row's own columns."""
    found = [each for each in usage_found_in(record) if not each.is_summary]
    lists = {each.path[: each.path.index("[]")] for each in found if "[]" in each.path}
    if len(lists) > 1 or any(len(keys) != 1 for keys in lists) or (lists and first_of(record, *MODEL_KEYS)):
        return False
    rows = objects_of(record[next(iter(lists))[0]]) if lists else [record]
    header = list(cells.flattened(rows[0])) if rows and len(found) <= len(rows) else []
    is_mapped = any(each.header and set(header) <= set(each.header) for each in mappings)
    return bool(header) and (is_mapped or rows_of(header, mapping_for(header, mappings)) in ("calls", "sums"))


def why_no_usage(document: Document) -> str:
    """What was found in place of usage, and the next step."""
    with document.open() as stream:
        first = next(json_records.records(stream, document.head, json_records.layout_of(document)), None)
    if first is None:
        return "the file holds no records"
    try:
        record = msgspec.json.decode(json_records.pieces_of(first[1])[0])
    except (*json_records.FAULTS, IndexError) as fault:
        return _place_of_fault(*first) or f"line {first[0]}: {reason_for(fault)}"
    if not isinstance(record, dict):
        return "JSON, but a list of values with no names; give objects that have token counts"
    if "resourceMetrics" in record:
        return "OpenTelemetry metrics, which only sum calls; export the traces or the log events instead"
    numbers: dict[str, int] = {}
    for key, value in flattened(record).items():
        if "oken" in key and "max" not in key.lower():
            note_unknown(numbers, key, value)
    if names := [name for name in numbers if name != OTHER_KEYS]:
        return (
            f"JSON with counts under {', '.join(names[:5])}, but with no pair of input and output counts; "
            "log each response's whole `usage` object"
        )
    if "custom_id" in record or "messages" in record:
        return "JSON with prompts or requests, but with no token usage; give the responses, with their `usage` objects"
    return "JSON, but with no token usage at any depth; log each response's `usage` object and its model"


def _place_of_fault(line: int, raw: bytes) -> str | None:
    """None where the record is only cut off, or too deep."""
    try:
        json.loads(raw.decode(errors="replace"))
    except json.JSONDecodeError as fault:
        before = fault.doc[: fault.pos + 1].rstrip("]} \t\r\n")
        cause = "; remove the comma before the closing bracket" if before.endswith(",") else ""
        if fault.pos < len(fault.doc.rstrip()) and not fault.msg.startswith("Unterminated"):
            return f"line {line + fault.lineno - 1}, column {fault.colno}: not valid JSON{cause}"
    except RecursionError:
        pass
    return None
