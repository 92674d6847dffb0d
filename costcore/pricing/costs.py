"""A priced ledger under a filter: what every analysis asks its questions of."""

from __future__ import annotations

import os
import shutil
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache, cached_property
from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeVar

from costcore.calls import Call
from costcore.ledger.filters import Filters, noon_of, offset_sql
from costcore.ledger.ledger import Ledger, ledger_of_calls, scratch_folder
from costcore.ledger.sql import Connection, create_table, file_name, parquet
from costcore.money import to_dollars
from costcore.pricing.prices import Prices
from costcore.pricing.query import RateTable

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")

_ANSWERS_KEPT = 256
_MAX_ROWS_KEPT = 20_000
_SECONDS_KEPT_FOR_READERS = 600


class PricedLedger:
    """A ledger with its prices. It never changes, so it remembers the answers to recent queries.

    With a `cache` folder the priced rows are written there once, and every later query, in any process, reads them.
    """

    def __init__(self, ledger: Ledger, prices: Prices, as_of: date | None = None, cache: Path | None = None) -> None:
        self.ledger, self.prices, self.as_of = ledger, prices, as_of
        self.connection: Connection = ledger.connection
        self.rates = RateTable.for_calls(self.connection, prices, ledger.entries)
        self._answers: OrderedDict[object, Any] = OrderedDict()
        self._lock = RLock()
        self._folder = (
            cache and cache / f"costcore-{_digest(self.rates.price(self._dated(ledger.counted)), _release())}"
        )
        if self._folder:
            _delete_stale(self._folder)
            usage = self.store("usage", self._priced_usage, lasting=True)
        else:
            usage = f"({self._priced_usage()})"
        names = [
            {"number": source.number, "name": source.name, "format": source.reading.format} for source in ledger.sources
        ]
        self.usage = f"usage_{_digest(usage)}"
        with self.connection.cursor() as cursor:
            create_table(cursor, "sources", {"number": "BIGINT", "name": "VARCHAR", "format": "VARCHAR"}, names)
            cursor.execute(f"""
                CREATE OR REPLACE MACRO source_name(wanted) AS (SELECT name FROM sources WHERE number = wanted);
                CREATE OR REPLACE MACRO source_format(wanted) AS (SELECT format FROM sources WHERE number = wanted);
                CREATE OR REPLACE VIEW {self.usage} AS FROM {usage};
                CREATE OR REPLACE VIEW {self.usage}_others AS
                    FROM {self._dated(ledger.counted)} WHERE kind IN ('bill', 'result')""")

    @cached_property
    def span(self) -> tuple[int, int]:
        """The first and last time in the ledger, in microseconds."""
        query = f"SELECT coalesce(min(time), 0), coalesce(max(time), 0) FROM {self._dated(self.ledger.entries)}"
        first, last = self.fetch(query)[1][0]
        return first, last

    @cached_property
    def _scratch(self) -> TemporaryDirectory[str]:
        return scratch_folder()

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
        with self._lock:
            if key in self._answers:
                self._answers.move_to_end(key)
                remembered: T = self._answers[key]
                return remembered
        answer = compute()
        with self._lock:
            self._answers[key] = answer
            while len(self._answers) > _ANSWERS_KEPT:
                self._answers.popitem(last=False)
        return answer

    def store(self, name: str, query: Callable[[], str], lasting: bool = False) -> str:
        """Write a query's rows to a file once, and return a relation for them. A `lasting` one goes in the cache."""
        path = (self._folder if lasting and self._folder else Path(self._scratch.name)) / f"{name}.parquet"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(f".{os.urandom(8).hex()}")
            with self.connection.cursor() as cursor:
                cursor.execute(f"COPY ({query()}) TO {file_name(draft)} (FORMAT parquet)")
            draft.replace(path)
        return parquet([path])

    def _dated(self, calls: str) -> str:
        if self.as_of is None:
            return calls
        return f"(SELECT * REPLACE (if(undated, {noon_of(self.as_of)}, time) AS time) FROM {calls})"

    def _priced_usage(self) -> str:
        return self.rates.price(f"(FROM {self._dated(self.ledger.threaded)} WHERE kind IN ('call', 'sum'))")


@dataclass(frozen=True)
class Costs:
    """Queries name these relations, and get back every column that ends in `_usd` as exact decimal dollars.

    calls    the filtered usage: the fields of a Call, what `RateTable.price` adds, `local_time` and `day`
    ledger   the same with no filter
    bills    bill lines in the filter's dates
    results  every result event
    rates    the rate table, which joins on `rate_line`
    """

    priced: PricedLedger
    filters: Filters = field(default_factory=Filters)
    replacements: tuple[tuple[str, str, str], ...] = ()  # columns shown as other SQL, such as pseudonyms for names
    condition: str = "true"  # SQL that narrows `calls` further

    @property
    def prices(self) -> Prices:
        return self.priced.prices

    def filtered(self, **changes: Any) -> Costs:
        """The same with some fields of its filters changed."""
        return replace(self, filters=replace(self.filters, **changes))

    def narrowed(self, dimension: str, *values: str | None) -> Costs:
        return self.filtered(where=(*self.filters.where, (dimension, values)))

    def meeting(self, condition: str) -> Costs:
        return replace(self, condition=f"{self.condition} AND ({condition})")

    def replacing(self, columns: Mapping[str, str], joins: str = "") -> Costs:
        """Show columns as other SQL, which may name the tables of `joins`."""
        return replace(self, replacements=(*self.replacements, *((*pair, joins) for pair in columns.items())))

    def over(self, usage: str) -> str:
        """A query for the filtered rows of another relation that has the columns of priced usage."""
        conditions = f"{self.filters.dates_sql()} AND {self.filters.dimensions_sql()} AND {self.condition}"
        return f"FROM {self._local(usage)} WHERE {conditions}"

    def sql(self, query: str) -> str:
        """The query with the relations above defined."""
        usage, others = self.priced.usage, self._local(f"{self.priced.usage}_others")
        relations = {
            "calls": self.over(usage),
            "ledger": f"FROM {self._local(usage)}",
            "bills": f"FROM {others} WHERE kind = 'bill' AND {self.filters.dates_sql()}",
            "results": f"FROM {others} WHERE kind = 'result'",
            "rates": f"FROM {self.priced.rates.name}",
        }
        defined = ", ".join(f"{name} AS NOT MATERIALIZED ({rows})" for name, rows in relations.items() if name in query)
        query = query.strip()
        if not defined:
            return query
        return f"WITH {defined}, {query[4:]}" if query[:4].upper() == "WITH" else f"WITH {defined} {query}"

    def rows(self, query: str) -> list[dict[str, Any]]:
        names, rows = self.priced.fetch(self.sql(query))
        amounts = [name for name in names if name.endswith("_usd")]
        records = [dict(zip(names, row, strict=True)) for row in rows]
        for record in records:
            for name in amounts:
                if record[name] is not None:
                    record[name] = to_dollars(record[name])
        return records

    def row(self, query: str) -> dict[str, Any]:
        return self.rows(query)[0]

    def frame(self, query: str) -> pd.DataFrame:
        import pandas as pd

        rows = self.rows(query)
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=self.priced.fetch(self.sql(query))[0])

    def derive(self, query: str, lasting: bool = False) -> str:
        """Compute a costly query once, and return a relation to use in later ones. Its amounts stay in units.

        Cast sums to BIGINT in it: Parquet would store DuckDB's wider integers as floats.
        """
        query = self.sql(query)
        return self.priced.store(_digest(query), lambda: query, lasting)

    def _local(self, relation: str) -> str:
        for column, expression, joins in self.replacements:
            relation = f'(SELECT given.* REPLACE ({expression} AS "{column}") FROM (FROM {relation}) AS given {joins})'
        tz = self.filters.tz
        local = "time" if tz == "UTC" else f"(time + {offset_sql(tz, *self.priced.span)})"
        return f"""(
            SELECT *, make_timestamp({local}) AS local_time,
                DATE '1970-01-01' + ({local} // 86400000000)::INTEGER AS day
            FROM {relation})"""


def costs_of_calls(calls: Iterable[Call], prices: Prices | None = None) -> Costs:
    """Price calls that were made in code."""
    return Costs(PricedLedger(ledger_of_calls(calls), prices or Prices()))


@cache
def _release() -> str:
    """Changes with costcore's code, so that nothing derived by another version is taken from a cache."""
    return str(max(path.stat().st_mtime_ns for path in Path(__file__).parents[1].rglob("*.py")))


def _digest(*texts: str) -> str:
    return blake2b("".join(texts).encode(), digest_size=10).hexdigest()


def _delete_stale(current: Path) -> None:
    """Keep the newest other folder, and any that another process has used lately."""
    if current.exists():
        current.touch()
    others = sorted((path.stat().st_mtime, path) for path in current.parent.glob("costcore-*") if path != current)
    for place, (used, path) in enumerate(reversed(others)):
        if place >= 3 or time.time() - used > _SECONDS_KEPT_FOR_READERS:
            shutil.rmtree(path, ignore_errors=True)
