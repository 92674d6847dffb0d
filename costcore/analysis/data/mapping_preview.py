"""The first rows of a table as they are, and as a column mapping would read them."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice

import pandas as pd

from costcore.calls import BUCKETS, Call
from costcore.errors import UnreadableFile
from costcore.money import to_dollars
from costcore.readers.call_columns import as_calls
from costcore.readers.detect import tables_of
from costcore.readers.reader import Reading
from costcore.readers.sources.files import File, documents
from costcore.readers.tables.feeding import read_own_table
from costcore.readers.tables.grids import blocks_of, lines_of
from costcore.readers.tables.headers import Table
from costcore.readers.tables.mapping import ColumnMapping
from costcore.wording import shortened

ROWS_READ = 2000
ROWS_SHOWN = 5


def top_of_table(file: File, member: str, header: list[str]) -> Table:
    """The table with this header in the file, or in one member of it, cut short and held in memory."""
    for document in documents(file):
        if document.name == file.name + member:
            for table in tables_of(document):
                if list(table.columns) == header:
                    top = list(blocks_of(islice(lines_of(table.grid), ROWS_READ)))
                    return replace(table, grid=top.__iter__)
    raise UnreadableFile(f"{file.name} has changed since it was read; import it again.")


def rows_as_they_are(table: Table) -> pd.DataFrame:
    rows = islice(table.rows(), ROWS_SHOWN)
    return pd.DataFrame([{name: shortened(text) for name, text in row.items()} for row in rows])


def rows_as_read(table: Table, mapping: ColumnMapping) -> tuple[pd.DataFrame, Reading]:
    """Raises `UnreadableFile` with what is still to be said."""
    reading = Reading("")
    calls = [call for _, batch in read_own_table(table, [mapping], reading) for call in as_calls(batch)]
    return pd.DataFrame(map(_shown, calls[:ROWS_SHOWN])), reading


def _shown(call: Call) -> dict[str, object]:
    time = call.time and f"{datetime.fromtimestamp(call.time // 1_000_000, UTC):%Y-%m-%d %H:%M}"
    shown: dict[str, object] = {"Time (UTC)": time, "Model": call.model}
    if call.kind != "bill":
        shown |= {title: getattr(call, bucket) for bucket, title in BUCKETS.items()}
    if call.reported is not None:
        shown["Amount"] = f"{to_dollars(call.reported):f} {call.currency or 'USD'}"
    return shown
