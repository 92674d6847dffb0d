"""Choose a document's reader by its content."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from costcore.errors import UnreadableFile
from costcore.readers.formats import TABLE_FORMATS
from costcore.readers.formats.apis.streams import Streams
from costcore.readers.formats.own.saved_ledger import is_saved_ledger, read_saved_ledger
from costcore.readers.json import records as json_records
from costcore.readers.json.feeding import JsonPlan, read_json
from costcore.readers.json.log_lines import OPENS_RECORD
from costcore.readers.json.recognition import plan_of, why_no_usage
from costcore.readers.reader import Batches, Reading
from costcore.readers.sources.files import Document
from costcore.readers.tables.feeding import own_table, read_own_table, read_table
from costcore.readers.tables.flat_json import record_grids
from costcore.readers.tables.grids import parquet_grid, sheet_grid
from costcore.readers.tables.headers import Table, delimited_tables, headed
from costcore.readers.tables.json_cells import read_json_cells, with_usage_in_cells
from costcore.readers.tables.mapping import ColumnMapping, mapping_for, rows_of

UNRECOGNISED = "not a usage log in a format that costcore knows"

_OPENS_AS_JSON = re.compile(rb"(\A[\xef\xbb\xbf\xff\xfe\s\0]*|\n)(\[[\s\0]*)*\{|\A\W*\[\s*\]")
_OPENS_AS_EVENTS = re.compile(rb"(\A[\xef\xbb\xbf\xff\xfe]*|[\r\n])[ \t]*data: *\{")


def read_document(
    document: Document, reading: Reading, mappings: Sequence[ColumnMapping] = (), part: Document | None = None
) -> Batches:
    """The calls of the document, or of a `part` of a table, a batch at a time; `reading` gathers the rest."""
    if not document.head.strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"):
        raise UnreadableFile("the file is empty")
    if document.head.startswith(b"PAR1") and is_saved_ledger(document):
        return read_saved_ledger(document, reading)
    if not part and (plan := plan_json(document, mappings)):
        return read_json(document, plan, reading, mappings)
    tables, refusal = [], None
    try:
        for table in tables_of(document, part):
            for table_format in TABLE_FORMATS:
                if table_format.claims(frozenset(table.columns)):
                    return read_table(table, table_format, reading, mappings)
            tables.append(table)
        own = own_table(tables, mappings)
    except UnreadableFile as fault:
        own, refusal = None, fault
    if not (own and _is_understood(own, mappings)):
        if not is_json(document) and (with_json := with_usage_in_cells(tables)):
            return read_json_cells(with_json, reading, mappings)
        if plan := _last_resort(document):
            return read_json(part or document, plan, reading, mappings)
    if own:
        return read_own_table(own, mappings, reading)
    raise refusal or UnreadableFile(_why_unrecognised(document))


def tables_of(document: Document, part: Document | None = None) -> Iterator[Table]:
    """Each way to see the document as a table."""
    if document.sheet is not None:
        yield from headed(sheet_grid(document), None, ".")
    elif document.head.startswith(b"PAR1"):
        yield from headed(parquet_grid(document), None, ".", typed=True)
    elif is_json(document):
        yield from headed(*record_grids(document, part), ".", typed=True)
    else:
        yield from delimited_tables(document, part)


def is_json(document: Document) -> bool:
    return _OPENS_AS_JSON.match(document.head) is not None


def is_delimited(document: Document) -> bool:
    """Whether the document, if it is no JSON format, is text in which a newline byte ends a line."""
    return b"\0" not in document.head and not document.head.startswith(b"PAR1") and not is_json(document)


def plan_json(document: Document, mappings: Sequence[ColumnMapping] = ()) -> JsonPlan | None:
    """How to read the document as JSON; None for a table, or for what no format claims."""
    if not _is_text(document):
        return None
    head = document.head.replace(b"\0", b"")
    if b"data:" in head and _OPENS_AS_EVENTS.search(head):
        return JsonPlan(Streams, "events")
    if is_json(document):
        return plan_of(document, json_records.layout_of(document), mappings)
    if (b"{" in head or b"okens=" in head) and OPENS_RECORD.search(head) and not _is_known_table(document, mappings):
        return _plan_after_text(document)
    return None


def _plan_after_text(document: Document) -> JsonPlan | None:
    """JSON after a logging prefix on its lines, or below a title."""
    lines = [line for line in document.head.splitlines() if b"oken" in line and OPENS_RECORD.search(line)]
    has_prefixes = any(not line.lstrip().startswith((b"{", b'"', b"[{")) for line in lines)
    if not has_prefixes and _OPENS_AS_JSON.search(document.head):
        return plan_of(document, json_records.layout_of(document), is_last_resort=True)
    return plan_of(document, "prefixed", is_last_resort=True)


def _last_resort(document: Document) -> JsonPlan | None:
    """For what is no table either: counts among a record's other keys, or a log whose first usage comes late."""
    if not _is_text(document):
        return None
    return plan_of(document, json_records.layout_of(document) if is_json(document) else "prefixed", is_last_resort=True)


def _is_text(document: Document) -> bool:
    return document.sheet is None and not document.head.startswith(b"PAR1")


def _is_known_table(document: Document, mappings: Sequence[ColumnMapping]) -> bool:
    """A table may have JSON in its cells."""
    others = []
    with suppress(UnreadableFile):
        for table in tables_of(document):
            if _is_understood(table, mappings) or any(
                known.claims(frozenset(table.columns)) for known in TABLE_FORMATS
            ):
                return not any("{" in heading for heading in table.header)
            others.append(table)
        return with_usage_in_cells(others) is not None
    return False


def _is_understood(table: Table, mappings: Sequence[ColumnMapping]) -> bool:
    return rows_of(table.columns, mapping_for(table.columns, mappings)) is not None


def _why_unrecognised(document: Document) -> str:
    if document.sheet is not None:
        return "the sheet has no table of usage; it needs a header row and columns of input and output tokens"
    if is_json(document) or document.head.startswith(b"[["):
        return why_no_usage(document)
    found = "binary data" if b"\0\0" in document.head else "text with no table and no usage object in it"
    return f"{UNRECOGNISED}: it is {found}; give JSON, a table or a log that has token counts"
