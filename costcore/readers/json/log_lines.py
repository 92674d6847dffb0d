"""An application's log: the record after a line's prefix, as JSON or as Python prints a dict or an SDK's object."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

MAX_ENTRY_BYTES = 2**26
CUT_OFF = b'{"'  # stands for a broken record, which the reader then lists

# A quoted cell of a table doubles its quotes, and is not matched.
OPENS_RECORD = re.compile(rb"""\{\s*(?:"[^"]|'[^']|$)|[A-Z]\w+\(\s*\w+=""")

_OPENS_RECORD = re.compile(OPENS_RECORD.pattern.decode())
_TIME = r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d)?"
_MODEL = r"""\bmodel(?:_name)?[=:] ?["']?([\w./:@-]*\w)"""
_NAMED_NUMBER = r"\b([A-Za-z]\w{0,60})(?:=|: )(-?\d+(?:,\d{3})*(?:\.\d+)?)(?![\w:/-]|\.\d)"
_SAYS_TOTAL = r"(?i)\b(totals?|summary)\b"
_LONGEST_PLAIN_LINE = 2000
_decode_json = json.JSONDecoder(strict=False, parse_constant=lambda _: None).raw_decode
_NEAR = 500  # characters
_ATTEMPTS = 4  # a prefix may have braces of its own


def logged_records(lines: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
    """Each line's records as JSON, with the time and the model that the line names. Other lines are passed over."""
    for number, raw in _entries(lines):
        if b"{" in raw or b"oken" in raw:
            for record in records_in(raw.decode(errors="replace")):
                yield number, CUT_OFF if record is None else json.dumps(record).encode()


def _entries(lines: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
    """A line that ends in an opening bracket is joined with the indented lines that follow it."""
    held, first = bytearray(), 0
    for number, raw in lines:
        is_last = raw.startswith((b"}", b"]"))
        goes_on = bool(held) and (is_last or raw[:1].isspace()) and len(held) < MAX_ENTRY_BYTES
        if goes_on:
            held += raw
        if held and (is_last or not goes_on):
            yield first, bytes(held)
            held = bytearray()
        if goes_on:
            continue
        if raw.rstrip().endswith((b"{", b"[")):
            held, first = bytearray(raw), number
        else:
            yield number, raw
    if held:
        yield first, bytes(held)


def records_in(text: str) -> Iterator[dict[str, Any] | None]:
    """The records in a text. None stands for a broken one that speaks of tokens."""
    found = list(_named_records(text))
    fields = {name: record for name, record in found if name and record is not None}
    around = _around(text)
    if not found:
        for line in text.splitlines():
            if counts := _named_numbers(line):
                yield _described(counts, line[:_NEAR])
    elif len(found) > 1 and len(fields) == len(found):  # one object, printed as `metadata={...} usage={...}`
        yield _described(fields, around)
    else:
        yield from (None if record is None else _described(record, around) for _, record in found)


def _named_numbers(text: str) -> dict[str, Any]:
    """The numbers of a line such as `prompt_tokens=100 completion_tokens=10`, if two of them count tokens."""
    numbers = {name: number.replace(",", "") for name, number in re.findall(_NAMED_NUMBER, text[:_LONGEST_PLAIN_LINE])}
    return numbers if sum("oken" in name for name in numbers) > 1 else {}


def _around(text: str) -> str:
    """What stands before the first record and after the last."""
    opening = _OPENS_RECORD.search(text)
    end = max(text.rfind("}"), text.rfind(")"))
    return f"{text[: opening.start()][:_NEAR]} {text[end + 1 :][:_NEAR]}" if opening else ""


def _named_records(text: str) -> Iterator[tuple[str | None, dict[str, Any] | None]]:
    """Each record, with the name that it is given by `name=` in front."""
    position = failures = 0
    while failures < _ATTEMPTS and (opening := _OPENS_RECORD.search(text, position)):
        start = opening.start()
        record, end = _record_at(text, start)
        if record is not None:
            name = re.search(r"(\w+)=$", text[max(start - 40, 0) : start])
            yield name[1] if name else None, record
        elif text[start] == "{" and "oken" in text[start:]:
            yield None, None  # what lies inside a broken record is not a record of its own
            return
        else:
            failures += 1
        position = end


def record_in(text: str) -> dict[str, Any] | None:
    return next(records_in(text), None)


def _record_at(text: str, start: int) -> tuple[dict[str, Any] | None, int]:
    """The record that opens here, if it is whole, and where to look for the next."""
    with suppress(ValueError, RecursionError):
        return _decode_json(text, start)
    if text.find("oken", start) < 0:
        return None, len(text)
    from costcore.readers.json.printed import printed_record  # few logs need Python's parser

    return printed_record(text, start)


def _described(record: dict[str, Any], around: str) -> dict[str, Any]:
    """The record's own time and model win. `ts` is the last key in which a reader looks for a time."""
    told = {}
    if time := re.search(_TIME, around):
        told["ts"] = time[0].replace("/", "-")
    if model := re.search(_MODEL, around):
        told["model_name"] = model[1]
    if re.search(_SAYS_TOTAL, around):
        told["may_be_a_sum"] = "yes"  # the key gives the line another form than those of the calls
    return told | record
