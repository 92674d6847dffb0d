"""CSV with every digit of every amount, in which a name from a log cannot become a spreadsheet formula."""

import csv
import io
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from costcore.money import exact


def to_csv(rows: Iterable[Mapping[Any, Any]], columns: Iterable[Any]) -> str:
    text, columns = io.StringIO(), list(columns)
    writer = csv.writer(text, lineterminator="\r\n")
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, Decimal):
        return exact(value)
    if isinstance(value, str) and (value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))):
        return f"'{value}"
    return None if isinstance(value, float) and value != value else value
