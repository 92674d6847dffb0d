"""What was used and what it cost, in all and by any dimensions."""

from collections.abc import Sequence
from typing import Any

from costcore.calls import BUCKETS, SLICES, UNREPORTED_BITS
from costcore.ledger.schema import TAG_PREFIX
from costcore.query.costs import Costs
from costcore.query.dimensions import DIMENSIONS, PERIODS, dimension_sql
from costcore.query.filters import one_of
from costcore.readers.fields.tags import DIMENSION_OF, snake_case

Totals = dict[str, Any]

CALLS = "is_call::INTEGER * call_count"
UNPRICED_CALLS = "is_unpriced::INTEGER * call_count"

AMOUNTS = ("cost", "reported", "spend", *SLICES, "uncached", "tier_premium")
_MEASURES = {
    "calls": CALLS,
    **{bucket: bucket for bucket in BUCKETS},
    **{f"{name}_usd": f"{name}_usd" for name in AMOUNTS},
    "unpriced_calls": UNPRICED_CALLS,
    "unknown_usage_calls": "unknown_usage::INTEGER * call_count",
    "undated_calls": f"undated::INTEGER * {CALLS}",
    "summed_rows": "(kind = 'sum' AND is_call AND NOT from_database)::INTEGER",
    **{f"{name}_unreported": f"(unreported & {bit} > 0)::INTEGER * {CALLS}" for name, bit in UNREPORTED_BITS.items()},
}
MEASURES = (*_MEASURES, "billed_usd")
MEASURES_SQL = ", ".join(f"coalesce(sum({value}), 0) AS {name}" for name, value in _MEASURES.items())

# A bill line has these; under any other dimension it falls in the row that has no value.
_BILL_DIMENSIONS = {*PERIODS, *DIMENSIONS} - {"provider", "service_tier"}


def dimension_named(name: str) -> str:
    """A dimension as someone typed it. Any other word is taken for one of their own keys."""
    plain = snake_case(name.removeprefix(TAG_PREFIX))
    plain = {"date": "day", "file": "source"}.get(plain) or DIMENSION_OF.get(plain, plain)
    return plain if plain in PERIODS or plain in DIMENSIONS else TAG_PREFIX + plain


def breakdown(costs: Costs, by: Sequence[str] = ()) -> list[Totals]:
    """A row for each combination: by time where that comes first, otherwise the most expensive first."""
    rows = costs.rows(f"FROM ({breakdown_sql(costs, by)}) {order_sql(by)}")
    return [{name: row.pop(f"key_{place}") for place, name in enumerate(by)} | row for row in rows]


def breakdown_sql(costs: Costs, by: Sequence[str]) -> str:
    """Its columns are `key_0`, `key_1` and so on, then the `MEASURES`."""
    keys = "".join(f"{dimension_sql(name)} AS key_{place}, " for place, name in enumerate(by))
    usage = f"SELECT {keys} {MEASURES_SQL}, 0 AS billed_usd FROM calls GROUP BY ALL"
    if not costs.rows(f"SELECT 1 FROM {costs.ledger.entries} WHERE kind = 'bill' LIMIT 1"):
        return usage
    bill_keys = "".join(f"{_of_a_bill(name)} AS key_{place}, " for place, name in enumerate(by))
    filters = (one_of(name if name == "provider" else _of_a_bill(name), values) for name, values in costs.filters.where)
    bills = f"""
        SELECT {bill_keys} sum(reported) AS billed_usd FROM bills
        WHERE {" AND ".join(("currency IS NULL AND reported IS NOT NULL", *filters))} GROUP BY ALL"""
    sums = ", ".join(f"coalesce(sum({name}), 0) AS {name}" for name in MEASURES)
    names = "".join(f"key_{place}, " for place in range(len(by)))
    return f"SELECT {names} {sums} FROM (({usage}) UNION ALL BY NAME ({bills})) GROUP BY ALL"


def order_sql(by: Sequence[str], first: str | None = None) -> str:
    period = "key_0" if by and by[0] in PERIODS else None
    keys = (f"key_{place}" for place in range(len(by)))
    return f"ORDER BY {', '.join(filter(None, (first, period, 'spend_usd DESC', *keys)))}"


def _of_a_bill(dimension: str) -> str:
    return dimension_sql(dimension) if dimension in _BILL_DIMENSIONS else "NULL::VARCHAR"


def totals(costs: Costs) -> Totals:
    return breakdown(costs)[0]


def cache_share(row: Totals) -> float | None:
    """All reads over all input."""
    prompt = row["fresh_input"] + row["cache_read"] + row["cache_write"]
    return row["cache_read"] / prompt if prompt else None


def dollar_shares(row: Totals) -> dict[str, float]:
    """Each slice's share of spend. Where the log states less than the price books give, its share of their cost."""
    amounts = {name: row[f"{name}_usd"] for name in SLICES if row[f"{name}_usd"] > 0}
    return {name: float(amount / sum(amounts.values())) for name, amount in amounts.items()}


def is_mostly_sums(row: Totals) -> bool:
    return bool(row["summed_rows"] * 2 > row["calls"])


def is_unreported(row: Totals, bucket: str) -> bool:
    """Whether the bucket is empty only because no log in the row has a figure for it."""
    return not row[bucket] and 0 < row["calls"] == row.get(f"{bucket}_unreported")


def unpriced_models(costs: Costs) -> list[dict[str, Any]]:
    return costs.rows(f"""
        SELECT model, sum({UNPRICED_CALLS}) AS calls, sum(tokens) AS tokens FROM calls WHERE is_unpriced
        GROUP BY ALL ORDER BY tokens DESC, model LIMIT 50""")


def assumptions(costs: Costs) -> list[str]:
    """Where a call's own rate was missing and another stood in."""
    if not any(line["assumption"] for line in costs.rates.lines):
        return []
    query = "SELECT DISTINCT assumption FROM calls JOIN rates USING (rate_line) WHERE assumption IS NOT NULL ORDER BY 1"
    return [row["assumption"] for row in costs.rows(query)]
