"""Results to standard output as a table, JSON or CSV, and warnings to standard error."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import click
import msgspec

from costcore.export.csv_file import to_csv
from costcore.money import exact, money

Rows = Sequence[Mapping[str, Any]]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A name from a log must not drive the terminal."""
    return _CONTROL.sub("?", text)


def warn(message: str) -> None:
    click.echo(f"warning: {printable(message)}", err=True)


def print_json(document: object) -> None:
    """Amounts become exact decimal strings."""
    plain = _with_exact_amounts(msgspec.to_builtins(document, builtin_types=(Decimal,), str_keys=True))
    click.echo(msgspec.json.format(msgspec.json.encode(plain), indent=2))


def print_csv(rows: Rows, columns: Sequence[str]) -> None:
    click.echo(to_csv(rows, columns).encode(), nl=False)


def print_table(rows: Rows, headings: Mapping[str, str]) -> None:
    """The columns named in `headings`. Numbers are set to the right, and amounts rounded."""
    lines = [list(headings.values()), *([_cell(name, row.get(name)) for name in headings] for row in rows)]
    widths = [max(len(line[place]) for line in lines) for place in range(len(headings))]
    numeric = [any(isinstance(row.get(name), int | float | Decimal) for row in rows) for name in headings]
    lines.insert(1, ["-" * width for width in widths])
    aligned = (
        (
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(line, widths, numeric, strict=True)
        )
        for line in lines
    )
    click.echo("\n".join("  ".join(cells).rstrip() for cells in aligned))


def _cell(name: str, value: object) -> str:
    if isinstance(value, Decimal):
        return money(value) if name.endswith("_usd") else exact(value)
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "–" if value is None else printable(str(value))


def _with_exact_amounts(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_exact_amounts(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_exact_amounts(item) for item in value]
    return exact(value) if isinstance(value, Decimal) else value
