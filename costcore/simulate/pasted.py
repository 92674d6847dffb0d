"""JSON that someone pasted or saved. A fault is named by its position, never by its text."""

import json
import re
from typing import Any

from costcore.errors import CostcoreError

_BLANKS = re.compile(r"(?:[\s\ufeff\x1a]|```(?:jsonl?)?)*+")  # a Markdown fence comes along with a copy
_decode = json.JSONDecoder(strict=False).raw_decode


def looks_like_json(text: str) -> bool:
    """Plain text may open with a bracket too, as in `[2026-09-06] You are...` or `{{name}}`."""
    return bool(re.match(_BLANKS.pattern + r"""(\[\s*)?\{\s*(["'“}]|\w+\s*:|$)""", text))


def parse_json(text: str, name: str) -> Any:
    """One value, or a list where several follow one another, as in JSON Lines."""
    values, position = [], 0
    try:
        while (blanks := _BLANKS.match(text, position)) and blanks.end() < len(text):
            value, position = _decode(text, blanks.end())
            values.append(value)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise CostcoreError(
            f"{name} is not valid JSON at line {error.lineno}, column {error.colno}: {cause}."
        ) from None
    except (RecursionError, ValueError):
        raise CostcoreError(f"{name} is nested too deeply, or holds a number that is too long.") from None
    if not values:
        raise CostcoreError(f"{name} is empty.")
    return values[0] if len(values) == 1 else values
