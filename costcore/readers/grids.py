"""Spreadsheets, Parquet and flat JSON as rows of text, so that every table format reads them as it reads CSV."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from costcore.errors import UnreadableFile
from costcore.readers.cells import cell_text, flattened
from costcore.readers.files import Document

MAX_COLUMNS = 1000
NOT_A_RECORD = ("not a JSON object, or cut off",)

Grid = Callable[[], Iterator[tuple[int, Sequence[str]]]]


def sheet_grid(document: Document) -> Grid:
    from python_calamine import CalamineWorkbook

    with document.open() as stream:
        workbook = CalamineWorkbook.from_filelike(stream)
        sheet = workbook.get_sheet_by_name(document.sheet or "", load_merged_cells=False)
    return lambda: ((line, [*map(_sheet_text, cells)]) for line, cells in enumerate(sheet.iter_rows(), 1))


def _sheet_text(value: object) -> str:
    """A sheet mixes numbers with text, in which `1.234` may be thousands. A fourth decimal keeps a number apart."""
    text = cell_text(value)
    return text + "0" if type(value) is float and text[-4:-3] == "." and "e" not in text else text


def parquet_grid(document: Document) -> Grid:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def texts(column: Any) -> list[str]:
        if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
            return [cell_text(value) for value in column.to_pylist(maps_as_pydicts="lossy")]
        return list(column.cast(pa.string()).fill_null("").to_pylist())

    def flat(table: Any) -> Any:
        return flat(table.flatten()) if any(map(pa.types.is_struct, table.schema.types)) else table

    def grid() -> Iterator[tuple[int, Sequence[str]]]:
        with document.open() as stream:
            try:
                file, line = pq.ParquetFile(stream), 1
                yield 0, flat(file.schema_arrow.empty_table()).column_names
                for batch in file.iter_batches(4096):
                    yield from enumerate(zip(*map(texts, flat(pa.table(batch)).columns), strict=True), line)
                    line += len(batch)
            except pa.ArrowException:
                raise UnreadableFile("the Parquet file is damaged or cut off") from None

    return grid


def record_grid(records: Callable[[], Iterator[tuple[int, dict[str, Any] | None]]]) -> Grid:
    """The header, as line 0, has every key of any record. None stands for a record that could not be decoded."""
    keys: dict[str, str] = {}
    for _, record in records():
        if record and (dict in map(type, record.values()) or not record.keys() <= keys.keys()):
            keys.update(flattened(record))
            if len(keys) > MAX_COLUMNS:
                break
    # A key of many words is more likely a prompt than a name.
    header = [key for key in keys if key.count(" ") < 4 and "?" not in key] if len(keys) <= MAX_COLUMNS else []

    def grid() -> Iterator[tuple[int, Sequence[str]]]:
        yield 0, header
        for line, record in records():
            row = record and flattened(record)
            yield line, NOT_A_RECORD if row is None else [row.get(key, "") for key in header]

    return grid
