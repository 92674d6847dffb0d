"""The id that a call has in the ledger. Rows with one id are copies of one call.

msg_01XFDUDYJg...        an id that a provider issued, which is believed
cmpl-0~20702|1200|gpt-5  a weak id, which comes round again, with the day, the prompt's size and the model
~0                       no id: the first such row of its line. The ledger puts its source and line in front.
"""

import re
from collections.abc import Sequence
from itertools import compress, repeat
from operator import not_
from typing import Any

from costcore.readers.call_columns import CallColumns, column_of

PROVIDER_PREFIXES = ("msg_", "resp_", "chatcmpl-", "gen-")
PROVIDER_PREFIX = f"^({'|'.join(PROVIDER_PREFIXES)})"

# A provider's prefix before more than a number or a word, a UUID, or a long run in which letters and digits mix.
_search = re.compile(
    rf"{PROVIDER_PREFIX}(.*[A-Za-z].*\d|.*\d.*[A-Za-z]|[A-Za-z]{{16}})"
    r"|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
    r"|[A-Za-z0-9]{14}\d[A-Za-z]|\d[A-Za-z][A-Za-z0-9]{14}|[A-Za-z0-9]{7}\d[A-Za-z][A-Za-z0-9]{7}|[0-9a-f]{32}"
).search
_USUAL_LENGTH = 24  # no counter is this long
_FOR_AN_ID = (
    "id_is_unique",
    "step",
    "line",
    "kind",
    "time",
    "model",
    "fresh_input",
    "cache_read",
    "cache_write",
)


def is_issued(identity: str) -> bool:
    """Whether an id can be believed. `request-000001` and `cmpl-0` come round again for other calls."""
    if len(identity) >= _USUAL_LENGTH and identity.startswith(PROVIDER_PREFIXES):
        return True
    return _search(identity[:200]) is not None


class Namer:
    """Gives the calls of one document their ids, in the order that they were read."""

    def __init__(self) -> None:
        self.lacks_ids = self.has_weak_ids = False
        self._rows_of_line: dict[int, int] = {}
        self._last: tuple[str | None, str | None] = (None, None)  # a call's id as logged, and in the ledger

    def name(self, calls: CallColumns) -> None:
        logged = column_of(calls, "id")
        if _are_all_issued(logged, column_of(calls, "id_is_unique")):
            self._last = logged[-1], logged[-1]
            return
        ids, keys = list(logged), list(column_of(calls, "row_key"))
        rows = zip(logged, *(column_of(calls, name) for name in _FOR_AN_ID), strict=True)
        for place, (own, is_unique, step, line, kind, time, model, fresh, read, written) in enumerate(rows):
            if step and own == self._last[0] and self._last[1]:
                ids[place] = self._last[1]
                continue
            if not own or (own[0] == "~" and not is_unique):
                ids[place], keys[place] = self._next_of_line(line), keys[place] or own
            elif not (is_unique or is_issued(own) or kind in ("result", "stated", "uncharged")):
                day = "" if time is None else time // 86_400_000_000
                ids[place], self.has_weak_ids = f"{own}~{day}|{fresh + read + written}|{model}", True
            self._last = own, ids[place]
        calls["id"] = ids
        if any(keys):
            calls["row_key"] = keys

    def _next_of_line(self, line: int) -> str:
        self.lacks_ids = True
        number = self._rows_of_line.get(line, 0)
        self._rows_of_line[line] = number + 1
        return f"~{number}"


def _are_all_issued(ids: Sequence[Any], known_unique: Sequence[bool]) -> bool:
    """As in most logs, where no call then needs to be looked at by itself."""
    doubtful = list(compress(ids, map(not_, known_unique)))
    if not all(ids) or min(map(len, doubtful), default=_USUAL_LENGTH) < _USUAL_LENGTH:
        return False
    return all(map(str.startswith, doubtful, repeat(PROVIDER_PREFIXES)))
