"""Single values as logs spell them: times, amounts and labels."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from math import floor
from typing import Annotated, Any

import msgspec

from costcore.calls import MAX_TOKENS
from costcore.errors import BadRow
from costcore.money import to_units

Count = Annotated[int, msgspec.Meta(ge=0, le=MAX_TOKENS)]
Moment = int | float | str

MAX_AMOUNT = 9_000_000  # what a 64-bit count of 1e-12 holds

_SHORT_ID = 12
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_from_iso = datetime.fromisoformat
_MICROSECOND = timedelta(microseconds=1)
_YEAR_2000, _YEAR_2100 = 946_684_800, 4_102_444_800
_OFFSET_AFTER_ZONE_NAME = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|\s*\([A-Za-z ]+\)$")
_NUMERIC_DATE = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d{2})\b")


def microseconds(value: Moment | datetime | None) -> int | None:
    """A time in Unix seconds, milli-, micro- or nanoseconds, or as text. One with no zone is UTC."""
    if type(value) is int:
        if _YEAR_2000 <= value < _YEAR_2100:
            return value * 1_000_000
        if _YEAR_2000 * 10**9 <= value < _YEAR_2100 * 10**9:
            return round(value / 1000)
    if not value:
        return None
    if isinstance(value, str):
        try:
            if value[-1] == "Z" and "20" < value < "21":  # as most logs write it; a float holds its microseconds
                return floor(_from_iso(value).timestamp() * 1e6 + 0.5)
            value = datetime.fromisoformat(value) if value[4:5] == "-" or len(value) == 8 else float(value)
        except ValueError:
            value = _spelled_time(str(value))
    if isinstance(value, datetime):
        micros = ((value if value.tzinfo else value.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND
        if _YEAR_2000 <= micros // 1_000_000 < _YEAR_2100:
            return micros
        if micros <= 0:
            return None  # how Go, .NET and databases write a time that was never set
    else:
        if not isinstance(value, int | float):
            raise BadRow("the time cannot be read as a date")
        for per_second in (1, 10**3, 10**6, 10**9):
            if _YEAR_2000 <= value / per_second < _YEAR_2100:
                return round(value * 1_000_000 / per_second)
    raise BadRow("the time is not between the years 2000 and 2100")


def time_if_readable(value: object) -> int | None:
    """For a key that may hold something else: a small number under `time` is a duration."""
    try:
        return microseconds(value) if isinstance(value, str | int | float) else None
    except BadRow:
        return None


def milliseconds_until(start: int | None, end: Moment | None) -> float | None:
    """A call's latency. An end that cannot be read must not cost the call its tokens."""
    stop = time_if_readable(end)
    return (stop - start) / 1000 if start and stop and stop >= start else None


def day_comes_first(text: str) -> bool | None:
    """What a date such as 13/02/2026 shows about the order of day and month; None where it shows nothing."""
    if match := _NUMERIC_DATE.match(text):
        if int(match[1]) > 12 or (match[2] == "." and int(match[3]) <= 12):
            return True
        if int(match[3]) > 12:
            return False
    return None


def is_ambiguous_date(text: str) -> bool:
    match = _NUMERIC_DATE.match(text)
    return match is not None and int(match[1]) != int(match[3]) and day_comes_first(text) is None


def with_year_first(text: str, day_first: bool) -> str:
    """`02/01/2026 10:00` as `2026-01-02 10:00`. Any other text comes back as it is."""
    if not (match := _NUMERIC_DATE.match(text)):
        return text
    day, month = (match[1], match[3]) if day_first else (match[3], match[1])
    year = match[4] if len(match[4]) == 4 else f"20{match[4]}"
    return f"{year}-{month:0>2}-{day:0>2}{text[match.end() :]}"


def _spelled_time(text: str) -> datetime:
    from dateutil import parser

    text = text.strip()
    if is_ambiguous_date(text):
        raise BadRow("the date could have its day or its month first; write it as YYYY-MM-DD")
    # dateutil reads GMT+2 as POSIX does, two hours behind, which is not what any log means by it.
    text = _OFFSET_AFTER_ZONE_NAME.sub("", with_year_first(text, bool(day_comes_first(text))))
    try:
        moment = parser.parse(text[:80], default=datetime(1971, 1, 1), tzinfos=_zone_offset)
    except (ValueError, OverflowError):
        raise BadRow("the time cannot be read as a date") from None
    return moment


def _zone_offset(name: str | None, offset: int | None) -> int:
    if name and offset is None:
        raise BadRow("the time names its zone by an abbreviation; write an offset such as +01:00")
    return offset or 0


def amount(value: Decimal | float | str | None, exponent: int = 0) -> int | None:
    """An amount of money in units of 1e-12. With an `exponent` of -6, the value is in millionths."""
    if value is None or value == "":
        return None
    try:
        number = Decimal(str(value)).scaleb(exponent) if exponent else Decimal(str(value))
    except ArithmeticError:
        raise BadRow("the cost is not a number") from None
    if not number.is_finite() or number.copy_abs() > MAX_AMOUNT:
        raise BadRow(f"the cost is not a number within {MAX_AMOUNT:,} of zero")
    return to_units(number)


def whole_number(value: object, name: str) -> int:
    """A token count from a place that has no types; 0 for null."""
    if type(value) is int and 0 <= value <= MAX_TOKENS:
        return value
    if type(value) is str and value.isdecimal() and len(value) < 13:
        return int(value)
    try:
        count: int = msgspec.convert(value or 0, Count, strict=False)
    except msgspec.ValidationError:
        if isinstance(value, int | float) and value < 0:
            raise BadRow(f"{name[:60]} is negative") from None
        raise BadRow(f"{name[:60]} is not a whole number from 0 to {MAX_TOKENS:,}") from None
    return count


def is_unique_id(text: str) -> bool:
    """Row numbers and short names come round again in other files, for other calls."""
    return len(text) > _SHORT_ID and not text.isdecimal()


def label(value: object) -> str | None:
    """A name to group by; None for an object or a list. The rule on text later makes a digest of what is no label."""
    if type(value) is str:
        return value or None
    if value is None:
        return None
    if type(value) is int:
        return str(value)
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, int | float) else None


def value_at(value: Any, *keys: str) -> Any:
    """What lies under a path of keys, or None where the path ends early."""
    for key in keys:
        value = value.get(key) if type(value) is dict else None
    return value


def first_of(record: Mapping[str, Any], *keys: str) -> Any:
    """The first of these keys' values that is not empty."""
    for key in keys:
        if value := record.get(key):
            return value
    return None


def parsed(value: Any) -> Any:
    """The object or list that a string of JSON holds; any other value as it is."""
    if type(value) is str and value.startswith(("{", "[")):
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            return msgspec.json.decode(value)
    return value


def objects_of(value: object) -> list[dict[str, Any]]:
    """The objects in a list; none for anything else."""
    return [item for item in value if type(item) is dict] if type(value) is list else []
