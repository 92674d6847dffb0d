"""Flat plans and seats, which are kept in plans.yaml, and the calls that they cover."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated

import msgspec

from costcore.days import start_of_day
from costcore.ledger.sources import Source
from costcore.ledger.sql import literal
from costcore.ledger.workspace import Workspace
from costcore.query.costs import Costs
from costcore.query.filters import one_of
from costcore.query.teams import Teams

NAME = "plans"
MAX_PLANS = 200

# Words in the names of the formats that come from a coding tool.
_CODING_TOOLS = ("claude code", "codex", "gemini cli", "cursor", "copilot")
_CURSOR_INCLUDED = "provider = 'cursor' AND regexp_matches(tags['billing'], '(?i)^(included|free)|credit')"
# No plan of a tool pays for calls that go through the user's own cloud account.
_OWN_CLOUD = "coalesce(provider IN ('bedrock', 'vertex', 'azure'), false)"


class Plan(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """`monthly_usd` is the fee of one seat. With no `people`, the plan covers every call of its tool."""

    name: str | None = None
    tool: Annotated[str, msgspec.Meta(min_length=2)]
    monthly_usd: Decimal
    people: tuple[str, ...] | str = ()
    seats: Annotated[int, msgspec.Meta(ge=1, le=10**6)] | None = None
    start: date = msgspec.field(name="from")
    until: date | None = None

    def __post_init__(self) -> None:
        if not (self.monthly_usd.is_finite() and 0 <= self.monthly_usd <= 10**6):
            raise ValueError("the monthly fee must be an amount from 0 to 1,000,000")
        if self.until and self.until < self.start:
            raise ValueError(f"the plan ends on {self.until}, before it starts")
        if not all(2000 <= day.year <= 2199 for day in (self.start, self.until or self.start)):
            raise ValueError("a plan's dates must lie between the years 2000 and 2199")
        if self.seats and self.seats < len(self.holders):
            raise ValueError(f"the plan lists {len(self.holders)} people, which is more than its seats")

    @property
    def title(self) -> str:
        return self.name or f"{self.tool} plan"

    @property
    def holders(self) -> list[str]:
        names = self.people.split(",") if isinstance(self.people, str) else self.people
        return list({name.strip().lower(): name.strip() for name in names if name.strip()}.values())


class Plans(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    plans: Annotated[tuple[Plan, ...], msgspec.Meta(max_length=MAX_PLANS)] = ()
    pay_per_use: tuple[str, ...] = ()  # coding tools that are known to be on no flat plan

    def renamed(self, rename: Callable[[str], str]) -> "Plans":
        plans = (msgspec.structs.replace(plan, people=tuple(map(rename, plan.holders))) for plan in self.plans)
        return Plans(tuple(plans), self.pay_per_use)


def is_tool(named: str, log_format: str | None) -> bool:
    """A plan may say `Codex` for the format `Codex CLI`."""
    return " ".join(named.lower().replace("-", " ").replace("_", " ").split()) in (log_format or "").lower()


def coding_tools(sources: Iterable[Source], plans: Plans) -> list[str]:
    """The formats among the sources that a coding tool wrote, or that have a plan."""
    named = [*_CODING_TOOLS, *(plan.tool for plan in plans.plans)]
    formats = {(source.reading.format, source.reading.is_agent) for source in sources}
    return sorted({name for name, is_agent in formats if name and (is_agent or any(is_tool(t, name) for t in named))})


def of_tools_sql(sources: Sequence[Source], tools: Iterable[str]) -> str:
    formats = {source.reading.format for source in sources}
    wanted = {name for tool in tools for name in formats if is_tool(tool, name)}
    numbers = ", ".join(str(source.number) for source in sources if source.reading.format in wanted)
    return f"(greatest(source, -1 - source) IN ({numbers}))" if numbers else "false"  # negative under pseudonyms


def plan_number_sql(plans: Plans, sources: Sequence[Source], tz: str = "UTC") -> str:
    """The place in the list of the plan that a call's person had for its tool on its day, or null.

    A person's own seat wins over a plan for everyone, and a later plan over an earlier one.
    """
    branches = []
    by_rank = sorted(enumerate(plans.plans), key=lambda pair: (not pair[1].holders, -pair[1].start.toordinal()))
    for number, plan in by_rank:
        conditions = [of_tools_sql(sources, [plan.tool]), f"time >= {start_of_day(plan.start, tz)}"]
        if plan.until:
            conditions.append(f"time < {start_of_day(plan.until + timedelta(days=1), tz)}")
        if plan.holders:
            conditions.append(one_of('lower("user")', tuple(name.lower() for name in plan.holders)))
        branches.append(f"WHEN {' AND '.join(conditions)} THEN {number}")
    return f"CASE WHEN {_OWN_CLOUD} THEN NULL {' '.join(branches)} END" if branches else "NULL::INTEGER"


def logged_plan_sql(sources: Sequence[Source]) -> str:
    """The flat plan that the log itself says a call was made under, or null."""
    named = "CASE WHEN NOT contains(plan, 'usage_based') THEN plan END"
    # Cursor's rows that an earlier version stored have the tag, and no plan.
    if any(source.reading.format in ("Cursor", "costcore ledger") for source in sources):
        return f"CASE WHEN {_CURSOR_INCLUDED} THEN {literal('included')} ELSE {named} END"
    return named


def is_covered(costs: Costs) -> str:
    """A condition on calls: a plan pays for the call, so its spend is not cash."""
    return _covered_sql(costs.attached(Plans), costs.ledger.sources, costs.filters.tz)


def _covered_sql(plans: Plans, sources: Sequence[Source], tz: str = "UTC") -> str:
    """What a vendor's own export charges on top of a seat is not covered."""
    by_seat = (
        f"{plan_number_sql(plans, sources, tz)} IS NOT NULL AND NOT charged AND provider IS DISTINCT FROM 'cursor'"
    )
    return f"({logged_plan_sql(sources)} IS NOT NULL OR ({by_seat}))"


def flat_plan_sql(workspace: Workspace | None, sources: Sequence[Source]) -> str:
    """`is_covered` for the ledger's own rows, where a person may still go by any of their ids."""
    if workspace is None:
        return _covered_sql(Plans(), sources)
    by_id = workspace.settings("teams", Teams).people_by_id()
    plans = []
    for plan in workspace.settings(NAME, Plans).plans:
        people = {by_id.get(name.lower()) for name in plan.holders}
        ids = (*plan.holders, *(known_as for known_as, person in by_id.items() if person in people))
        plans.append(msgspec.structs.replace(plan, people=ids, seats=None))
    return _covered_sql(Plans(tuple(plans)), sources)
