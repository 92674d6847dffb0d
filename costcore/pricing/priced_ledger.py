"""A ledger with its prices, and what has been worked out from the two."""

import os
import shutil
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from functools import cache, cached_property
from hashlib import blake2b
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock
from typing import Any, TypeVar

from costcore.ledger.filters import noon_of
from costcore.ledger.ledger import Ledger, scratch_folder
from costcore.ledger.sql import create_table, file_name, parquet, write_parquet
from costcore.pricing.prices import Prices
from costcore.pricing.query import RateTable

T = TypeVar("T")

ROWS_A_SLICE = 1_000_000

_ANSWERS_KEPT = 256
_MAX_ROWS_KEPT = 20_000
_SECONDS_KEPT_FOR_READERS = 600


class PricedLedger:
    """It never changes, so it remembers the answers to recent queries.

    With a `cache` folder the priced rows are written there once, and every later query, in any process, reads them.
    """

    def __init__(self, ledger: Ledger, prices: Prices, as_of: date | None = None, cache: Path | None = None) -> None:
        self.ledger, self.prices, self.as_of, self.connection = ledger, prices, as_of, ledger.connection
        self.rates = RateTable.for_calls(self.connection, prices, ledger.entries)
        self.others = f"(FROM {self._dated(ledger.counted)} WHERE kind IN ('bill', 'result'))"
        self._answers: OrderedDict[object, Any] = OrderedDict()
        self._answers_lock, self._storing = RLock(), RLock()
        self._folder = None
        if cache:
            self._folder = cache / f"costcore-{digest(self.rates.price(self._dated(ledger.counted)), _release())}"
            _delete_stale(self._folder)
            self.usage = self.store("usage", lambda: [self._priced_usage()], lasting=True)
        else:
            self.usage = f"({self._priced_usage()})"

    @cached_property
    def span(self) -> tuple[int, int]:
        """The first and last time in the ledger, in microseconds."""
        query = f"SELECT coalesce(min(time), 0), coalesce(max(time), 0) FROM {self._dated(self.ledger.entries)}"
        first, last = self.fetch(query)[1][0]
        return first, last

    def slices(self) -> list[str]:
        """Conditions on `entry` that cut the usage into parts small enough to join in memory."""
        blocks = self.fetch(f"SELECT entry >> 16 AS block, count(*) FROM {self.usage} GROUP BY 1 ORDER BY 1")[1]
        cuts, rows = [0], 0
        for block, count in blocks:
            if rows >= ROWS_A_SLICE:
                cuts, rows = [*cuts, block << 16], 0
            rows += count
        return [f"entry >= {start} AND entry < {end}" for start, end in pairwise([*cuts, 2**62])]

    def define_sources(self) -> None:
        """Make the `sources` table, and `source_name()` and `source_format()`. Most reports need none of them."""
        with self._storing, self.connection.cursor() as cursor:
            if cursor.execute("FROM duckdb_tables() WHERE table_name = 'sources'").fetchall():
                return
            names = [
                {"number": each.number, "name": each.name, "format": each.reading.format}
                for each in self.ledger.sources
            ]
            create_table(cursor, "sources", {"number": "BIGINT", "name": "VARCHAR", "format": "VARCHAR"}, names)
            cursor.execute("""
                CREATE MACRO source_name(wanted) AS (SELECT name FROM sources WHERE number = wanted);
                CREATE MACRO source_format(wanted) AS (SELECT format FROM sources WHERE number = wanted)""")

    def fetch(self, query: str) -> tuple[list[str], list[tuple[Any, ...]]]:
        def run() -> tuple[list[str], list[tuple[Any, ...]]]:
            with self.connection.cursor() as cursor:
                cursor.execute(query)
                return [column[0] for column in cursor.description], cursor.fetchall()

        answer = self.remember(query, run)
        if len(answer[1]) > _MAX_ROWS_KEPT:
            self._answers.pop(query, None)
        return answer

    def remember(self, key: object, compute: Callable[[], T]) -> T:
        with self._answers_lock:
            if key in self._answers:
                self._answers.move_to_end(key)
                remembered: T = self._answers[key]
                return remembered
        answer = compute()
        with self._answers_lock:
            self._answers[key] = answer
            while len(self._answers) > _ANSWERS_KEPT:
                self._answers.popitem(last=False)
        return answer

    def store(self, name: str, queries: Callable[[], Sequence[str]], lasting: bool = False) -> str:
        """Work out the queries' rows once, and return a relation for them all. A `lasting` one outlives the process."""
        with self._storing, self.connection.cursor() as cursor:
            if not (lasting and self._folder):
                folder = Path(self._scratch.name) / name
                if not folder.exists():
                    (draft := folder.with_suffix(f".{os.urandom(8).hex()}")).mkdir()
                    for number, query in enumerate(queries()):
                        write_parquet(cursor, query, draft / f"{number}.parquet")
                    draft.replace(folder)
                return parquet(sorted(folder.iterdir()))
            # DuckDB scans its own format three times as fast as Parquet, and many processes can read one file.
            path, database = self._folder / f"{name}.duckdb", f"stored_{name}"
            if not cursor.execute(f"FROM duckdb_databases() WHERE database_name = '{database}'").fetchall():
                if not path.exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    (first, *others), draft = queries(), path.with_suffix(f".{(token := os.urandom(8).hex())}")
                    cursor.execute(
                        f"ATTACH {file_name(draft)} AS draft_{token} (TYPE duckdb, STORAGE_VERSION 'latest')"
                    )
                    cursor.execute(f"CREATE TABLE draft_{token}.kept AS {first}")
                    for query in others:
                        cursor.execute(f"INSERT INTO draft_{token}.kept {query}")
                    cursor.execute(f"DETACH draft_{token}")
                    draft.replace(path)
                cursor.execute(f"ATTACH {file_name(path)} AS {database} (TYPE duckdb, READ_ONLY)")
            return f"{database}.kept"

    @cached_property
    def _scratch(self) -> TemporaryDirectory[str]:
        return scratch_folder()

    def _dated(self, calls: str) -> str:
        if self.as_of is None:
            return calls
        return f"(SELECT * REPLACE (if(undated, {noon_of(self.as_of)}, time) AS time) FROM {calls})"

    def _priced_usage(self) -> str:
        return self.rates.price(f"(FROM {self._dated(self.ledger.threaded)} WHERE kind IN ('call', 'sum'))")


def digest(*texts: str) -> str:
    return blake2b("".join(texts).encode(), digest_size=10).hexdigest()


@cache
def _release() -> str:
    """Changes with costcore's code and with DuckDB, so that nothing made by another version is taken from a cache."""
    import duckdb

    return f"{duckdb.__version__} {max(path.stat().st_mtime_ns for path in Path(__file__).parents[1].rglob('*.py'))}"


def _delete_stale(current: Path) -> None:
    """Keep up to three other folders, if another process may still be using them."""
    with suppress(OSError):  # it may be deleting them too
        if current.exists():
            current.touch()
        others = sorted((path.stat().st_mtime, path) for path in current.parent.glob("costcore-*") if path != current)
        for place, (used, path) in enumerate(reversed(others)):
            if place >= 3 or time.time() - used > _SECONDS_KEPT_FOR_READERS:
                shutil.rmtree(path, ignore_errors=True)
