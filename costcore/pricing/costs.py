"""A priced ledger under a filter: what every analysis asks its questions of."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from costcore.calls import Call
from costcore.ledger.filters import Filters, offset_sql
from costcore.ledger.ledger import ledger_of_calls
from costcore.money import to_dollars
from costcore.pricing.priced_ledger import PricedLedger, digest
from costcore.pricing.prices import Prices

if TYPE_CHECKING:
    import pandas as pd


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
        usage, others = self.priced.usage, self._local(self.priced.others)
        relations = {
            "calls": self.over(usage),
            "ledger": f"FROM {self._local(usage)}",
            "bills": f"FROM {others} WHERE kind = 'bill' AND {self.filters.dates_sql()}",
            "results": f"FROM {others} WHERE kind = 'result'",
            "rates": f"FROM {self.priced.rates.name}",
        }
        defined = ", ".join(f"{name} AS NOT MATERIALIZED ({rows})" for name, rows in relations.items() if name in query)
        query = query.strip()
        if re.search(r"source_(name|format)\(", defined + query):
            self.priced.define_sources()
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
        return self.priced.store(digest(query), lambda: [query], lasting)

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
