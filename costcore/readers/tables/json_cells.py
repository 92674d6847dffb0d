"""A table that has usage objects in its cells, as a database exports a JSON column. Each row is read as a record."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from costcore.errors import BadRow
from costcore.readers.formats.nested.any_json import AnyJson
from costcore.readers.json.feeding import read_records
from costcore.readers.json.log_lines import CUT_OFF, record_in
from costcore.readers.json.records import Records
from costcore.readers.reader import Batches, Reading
from costcore.readers.tables.headers import Table
from costcore.readers.tables.mapping import ColumnMapping, columns_of, mapping_for

_ROWS_TO_RECOGNISE = 50
# Without one of these, the "header" may be just the first line of an application's log.
_USUAL_COLUMN = re.compile(r"(.*_)?(usage|response|model|timestamp|created)(_(at|id|name|json|body))?")


def with_usage_in_cells(tables: Iterable[Table]) -> Table | None:
    return next(filter(_columns_with_usage, tables), None)


def read_json_cells(table: Table, reading: Reading, mappings: Sequence[ColumnMapping]) -> Batches:
    mapping = mapping_for(table.columns, mappings) or ColumnMapping()
    return read_records(_records(table, mapping), AnyJson, reading, mappings)


def _columns_with_usage(table: Table) -> set[str]:
    if not any(map(_USUAL_COLUMN.fullmatch, table.columns)) or any("{" in heading for heading in table.header):
        return set()
    return {
        column
        for row in islice(table.rows(), _ROWS_TO_RECOGNISE)
        for column, cell in row.items()
        if "oken" in cell and (record := _record(cell)) and AnyJson.claims(row | {column: record})
    }


def _records(table: Table, mapping: ColumnMapping) -> Records:
    with_usage, columns = _columns_with_usage(table), columns_of(table.columns, mapping)
    values = table.cells(mapping.day_first)
    for block in table.blocks(table.part):
        for line, cells in table.filled(block):
            row = dict(zip(table.columns, cells, strict=False))
            record: dict[str, Any] = {column: _record(cell) or cell or None for column, cell in row.items()}
            if "model" in columns:
                record["model"] = row.get(columns["model"]) or None
            with suppress(BadRow):  # the call then has the time of its response, or counts as undated
                record["timestamp"] = values.time(row, columns.get("time", ""))
            is_broken = any(type(cell := record.get(column)) is str and "oken" in cell for column in with_usage)
            yield line, CUT_OFF if is_broken else json.dumps(record).encode()


def _record(cell: str) -> dict[str, Any] | None:
    """JSON, or what Python prints of a dict or an SDK's object."""
    return record_in(cell) if re.match(r"\s*(\{|\w+\()", cell) else None
