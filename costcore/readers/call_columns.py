"""Many calls as a list for each field, which is how tables are read and how every call reaches the ledger."""

from collections.abc import Container, Iterator, Sequence
from itertools import repeat
from typing import Any

from msgspec.structs import astuple

from costcore.calls import Call

CallColumns = dict[str, Sequence[Any]]  # a field that is left out has its default in every call

_FIELDS = Call.__struct_fields__
_DEFAULTS = dict(zip(_FIELDS, astuple(Call()), strict=True))


def as_columns(calls: list[Call] | CallColumns, leaving_out: Container[str] = ()) -> CallColumns:
    """With only the fields that some call has set. Most logs set a fifth of them."""
    if isinstance(calls, dict):
        return {name: column for name, column in calls.items() if name not in leaving_out}
    values: list[Any] = []
    for fields in map(astuple, calls):
        values += fields
    size, width = len(calls), len(_FIELDS)
    return {
        name: column
        for place, (name, default) in enumerate(_DEFAULTS.items())
        if name not in leaving_out and ((column := values[place::width]) != [default] * size or name == "line")
    }


def as_calls(calls: list[Call] | CallColumns) -> Iterator[Call]:
    if isinstance(calls, list):
        return iter(calls)
    last = max(map(_FIELDS.index, calls))
    return map(Call, *(calls.get(name, repeat(_DEFAULTS[name])) for name in _FIELDS[: last + 1]))


def column_of(calls: CallColumns, name: str) -> Sequence[Any]:
    return calls.get(name) or [_DEFAULTS[name]] * len(calls["line"])
