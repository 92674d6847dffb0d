"""A stream of JSON to its records, each with its line number, in bounded memory."""

import io
import json
import re
from collections.abc import Iterator
from functools import partial
from typing import IO, Literal

from costcore.errors import UnreadableFile

MAX_RECORD_BYTES = 256 * 2**20
TOO_LONG = f"a single line or record is longer than {MAX_RECORD_BYTES // 2**20} MB"

Layout = Literal["lines", "values"]
Records = Iterator[tuple[int, bytes]]

_CHUNK = 2**20
_BETWEEN_VALUES = re.compile(r"[\s,\[\]\ufeff\x1e]*")
_scan = json.JSONDecoder(strict=False, parse_int=len, parse_float=len).raw_decode


def layout_of(head: bytes) -> Layout:
    """`lines` for JSON Lines in UTF-8; `values` for an array, indented or run-together objects, or UTF-16."""
    if json.detect_encoding(head) not in ("utf-8", "utf-8-sig"):
        return "values"
    first, _, rest = head.removeprefix(b"\xef\xbb\xbf").lstrip().partition(b"\n")
    first = first.rstrip()
    if first.startswith(b"[") or first.endswith((b"{", b"[")) or (rest[:1].isspace() and not first.endswith(b"}")):
        return "values"
    return "lines" if first.endswith(b"}") or rest.startswith(b"{") else "values"


def lines(stream: IO[bytes]) -> Records:
    """A line that fills the limit is cut there, and fails to decode."""
    return enumerate(iter(partial(stream.readline, MAX_RECORD_BYTES), b""), 1)


def values(stream: IO[bytes], head: bytes) -> Records:
    """Each value of the stream; for arrays, each item. A broken one is passed on as far as the next record."""
    reader = io.TextIOWrapper(stream, json.detect_encoding(head), errors="replace")
    text, position, line, ended = "", 0, 1, False
    while True:
        gap = _BETWEEN_VALUES.match(text, position)
        start = gap.end() if gap else position
        try:
            end = _scan(text, start)[1]
        except (json.JSONDecodeError, RecursionError) as error:
            end = _next_record(text, start, getattr(error, "pos", start + 1))
            if end < 0 and not ended:
                if len(text) - start > MAX_RECORD_BYTES:
                    raise UnreadableFile(TOO_LONG) from None
                more = reader.read(max(_CHUNK, len(text) - start))
                keep = max(text.rfind("\n", position, start), start - 200, position)  # keep the indentation
                line += text.count("\n", position, keep)
                text, position, ended = text[keep:] + more, 0, not more
                continue
            if start == len(text):
                return
            end = len(text) if end < 0 else end
        line += text.count("\n", position, start)
        yield line, text[start:end].encode()
        line += text.count("\n", start, end)
        position = end


def _next_record(text: str, start: int, fault: int) -> int:
    """Where the next object opens at the indentation of the broken one, or -1."""
    before = text[max(start - 200, 0) : start].rpartition("\n")[2]
    indent = before if before.isspace() else ""
    # The decoder may fail on the next record's first character, or one past its opening brace.
    return text.find(f"\n{indent}{{", max(start, fault - len(indent) - 2))
