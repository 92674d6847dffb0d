"""The Call record, which every log and every simulation becomes, and its buckets."""

from typing import Literal

import msgspec

BUCKETS = {
    "fresh_input": "Fresh input",
    "cache_read": "Cache read",
    "cache_write": "Cache write",
    "output": "Output",
    "reasoning": "Reasoning",
}

# What spend divides into. Each has a `<name>_usd` column, and together they add up to `spend_usd`.
SLICES = {**BUCKETS, "fees": "Tool fees", "unexplained": "Not explained by tokens"}

# Bits of `Call.unreported`: the format has no such figure, which is not the same as zero.
NO_CACHE_READ, NO_CACHE_WRITE, NO_REASONING = 1, 2, 4
UNREPORTED_BITS = {"cache_read": NO_CACHE_READ, "cache_write": NO_CACHE_WRITE, "reasoning": NO_REASONING}

MAX_TOKENS = 10**13

Kind = Literal[
    "call",  # one request to a model
    "sum",  # a row that adds up many calls
    "bill",  # a line of an invoice or cost export; its amount is in `reported`
    "result",  # what became of a request or task; its name is in `outcome`
    "uncharged",  # kept only to supersede a copy of the same row that an earlier export showed as charged
]


class Call(msgspec.Struct, omit_defaults=True, gc=False):
    """One row of the ledger. It never holds a prompt or a reply."""

    # An id that starts with "~" is a digest of content: equal ones are distinct within a file.
    id: str | None = None
    time: int | None = None  # microseconds since 1970, UTC
    model: str | None = None

    # The five disjoint buckets.
    fresh_input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0

    # Parts of those buckets that have a rate of their own. Other writes have the model's shortest lifetime.
    write_1h: int = 0
    write_12h: int = 0
    audio_input: int = 0
    audio_read: int = 0
    audio_output: int = 0
    image_input: int = 0
    image_read: int = 0
    image_output: int = 0

    web_searches: int = 0
    file_searches: int = 0

    # These choose the rate. None means the model's own maker, the standard tier and the global endpoint.
    provider: str | None = None
    service_tier: str | None = None
    region: str | None = None
    stated_prompt: int = 0  # for a sum: a prompt size inside the tier that the row states

    kind: Kind = "call"
    requests: int | None = None  # for a sum: how many calls it adds up
    step: int = 0  # above 0: one more billed pass of the call with the same id
    step_type: str | None = None
    unknown_usage: bool = False
    unreported: int = 0
    undated: bool = False
    rank: int = 0  # among copies of one call the highest rank is kept, then the largest output

    reported: int | None = None  # the amount that the row states, in 1e-12 of its currency
    charged: bool = False  # the log comes from the one who charges, so `reported` is spend
    currency: str | None = None  # None is US dollars
    bill_item: str | None = None  # for a bill: the slice that the line is for, where it says
    book_version: str | None = None  # the price book behind a log's own estimate

    feature: str | None = None
    stage: str | None = None
    user: str | None = None
    team: str | None = None
    tenant: str | None = None
    project: str | None = None
    branch: str | None = None
    session: str | None = None
    subagent: str | None = None
    turn: str | None = None
    request: str | None = None
    task: str | None = None
    attempt: int | None = None
    retry_reason: str | None = None
    outcome: str | None = None
    effort: str | None = None
    prompt_version: str | None = None
    experiment: str | None = None
    arm: str | None = None
    model_alias: str | None = None
    tags: dict[str, str] | None = None

    latency_ms: float | None = None
    score: float | None = None  # for a result
    output_after_cancel: int | None = None
    previous_id: str | None = None
    miss_reason: str | None = None  # the provider's own word for a cache miss
    missed_tokens: int | None = None

    source: int = 0
    line: int = 0


class Problem(msgspec.Struct, frozen=True):
    """Something wrong with a file, or with one line of it."""

    file: str
    line: int | None
    reason: str
