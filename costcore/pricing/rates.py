"""One period of a model, under a service tier, to the rate of everything that a call can hold."""

from decimal import Decimal
from itertools import pairwise

from costcore.pricing.books import LIFETIME_SECONDS, Hours, Model, Period, Rates, ServiceTier, Tier

RateCard = dict[str, Decimal]

WEEK_MINUTES = 7 * 1440

# Each rate, and the one that stands in where a book has none. Never zero.
FALLBACKS = {
    "cache_read": "input",
    "cache_write": "input",
    "write_1h": "cache_write",
    "write_12h": "cache_write",
    "output": "input",
    "reasoning": "output",
    "audio_input": "input",
    "audio_read": "cache_read",
    "audio_output": "output",
    "image_input": "input",
    "image_read": "cache_read",
    "image_output": "output",
}
RATE_NAMES = ("input", *FALLBACKS)

_SAME_TIER = {"fast": "priority", "priority": "fast"}


def tiers_of(model: Model, period: Period) -> list[Tier]:
    return sorted(model.tiers if period.tiers is None else period.tiers, key=lambda tier: tier.above)


def service_tier_of(model: Model, period: Period, name: str | None) -> ServiceTier | None:
    offered = {**model.service_tiers, **period.service_tiers}
    found = offered.get(name or "", offered.get(_SAME_TIER.get(name or "", "")))
    return ServiceTier(times=found) if isinstance(found, Decimal) else found


def rate_card(period: Period, hours: Hours | None, tier: Tier | None, service: ServiceTier | None) -> RateCard:
    rates = _stated(period)
    if hours:
        rates = {name: rate * hours.times for name, rate in rates.items()} | _stated(hours)
    if tier:
        rates = {
            name: rate * (tier.output_times if "output" in name or name == "reasoning" else tier.input_times)
            for name, rate in rates.items()
        } | _stated(tier)
    if service:
        read_times = service.times if service.cache_read_times is None else service.cache_read_times
        rates = {name: rate * (read_times if "read" in name else service.times) for name, rate in rates.items()}
        for own in [own for own in service.tiers if own.above == tier.above] if tier else [service]:
            rates |= _stated(own)
    for name, fallback in FALLBACKS.items():
        rates.setdefault(name, rates[fallback])
    return rates


def week_spans(period: Period) -> list[tuple[int, int, Hours | None]]:
    """The week from Monday 00:00 UTC, in minutes, cut wherever the period's rates change."""
    if not period.hours:
        return [(0, WEEK_MINUTES, None)]
    spans = [
        (day * 1440 + start, day * 1440 + end, hours)
        for hours in period.hours
        for first, last in hours.spans()
        for start, end in ([(first, last)] if first < last else [(first, 1440), (0, last)])
        for day in range(5 if hours.weekdays_only else 7)
    ]
    cuts = sorted({0, WEEK_MINUTES, *(cut for span in spans for cut in span[:2])})
    return [
        (start, end, next((hours for first, last, hours in reversed(spans) if first <= start < last), None))
        for start, end in pairwise(cuts)
    ]


def _stated(rates: Rates) -> RateCard:
    stated = {name: value for name in Rates.__struct_fields__ if isinstance(value := getattr(rates, name), Decimal)}
    if isinstance(writes := rates.cache_write, dict) and writes:
        stated["cache_write"] = writes[min(writes, key=LIFETIME_SECONDS.__getitem__)]
        stated |= {f"write_{lifetime}": rate for lifetime, rate in writes.items() if lifetime in ("1h", "12h")}
    return stated
