"""A scenario as SQL that rewrites each call's model and buckets. The result meets the usual pricing query."""

from collections.abc import Sequence
from typing import Any

from costcore.analysis.cache.diagnosis import RULES
from costcore.analysis.replay.scenario import SUMMARY_TOKENS, Scenario
from costcore.ledger.filters import noon_of
from costcore.ledger.sql import literal
from costcore.pricing.books import LIFETIME_SECONDS
from costcore.pricing.query import PRICING_INPUTS

_PROMPT = "(fresh_input + cache_read + cache_write)"
_BROKEN = "coalesce(cause IN ('prefix_changed', 'never_read'), false)"
_RETRY = "coalesce(attempt > 1, outcome = 'failed' OR retry_reason IS NOT NULL, false)"

# The calls that each change can alter. The others keep their cost, and need not be priced again.
_AFFECTS = {
    "lifetime": "cache_long_seconds > cache_seconds AND cache_read + cache_write > 0",
    "repair": f"{_BROKEN} OR volatile",
    "cap": "prompt > threshold",
    "reasoning": "reasoning > 0",
    "no_retries": _RETRY,
}


def affected_sql(scenario: Scenario) -> str:
    if scenario.prices or scenario.prices_on:
        return "true"
    conditions = []
    for change in scenario.changes:
        affects = _AFFECTS.get(change.what, "true")
        if change.what == "compact_at":
            affects = f"prompt > {change.value}"
        elif change.what == "caching":
            affects = "thread_calls > 1 AND cache_read + cache_write = 0" if change.value else "prompt > fresh_input"
        conditions.append(f"({change.scope_sql()} AND ({affects}))")
    return " OR ".join(conditions) or "false"


def rewritten(calls: str, scenario: Scenario, targets: str | None, keep: Sequence[str], batch: bool = False) -> str:
    """`calls` are diagnosed ones. `targets` has the rules of each `target` model; `keep` names columns to carry."""
    rows = _retargeted(calls, scenario, targets)
    if targets or scenario.has("lifetime", "repair", "caching"):
        rows = _recached(rows, scenario)
    if scenario.has("compact_at"):
        rows = _compacted(rows, scenario)
    if scenario.has("cap"):
        over = f"if({scenario.setting_sql('cap', 'false')} AND kind = 'call', {_PROMPT} - to_threshold, 0)"
        rows = _trimmed(f"(SELECT *, greatest({over}, 0) AS over_tier FROM {rows})", "over_tier")
    final: dict[str, str] = {
        bucket: f"round({bucket} * {scenario.setting_sql(bucket, '1')}::DOUBLE)::BIGINT"  # type: ignore[arg-type]
        for bucket in ("output", "reasoning")
        if scenario.has(bucket)  # type: ignore[arg-type]
    }
    for bucket, first, second in (
        ("cache_write", "write_1h", "write_12h"),
        ("fresh_input", "audio_input", "image_input"),
        ("cache_read", "audio_read", "image_read"),
        (final.get("output", "output"), "audio_output", "image_output"),
    ):
        final |= {first: f"least({first}, {bucket})", second: f"least({second}, {bucket} - least({first}, {bucket}))"}
    if targets:
        final |= {
            "model": "if(moved, target, model)",
            "provider": "if(moved, NULL, provider)",
            "region": "if(moved, NULL, region)",
        }
    if batch:
        final["service_tier"] = "coalesce(service_tier, 'batch')"
    if scenario.prices_on:
        final["time"] = f"{noon_of(scenario.prices_on)}::BIGINT"
    columns = ", ".join(f"{final.get(name, name)} AS {name}" for name in PRICING_INPUTS)
    too_long = f"coalesce(moved AND kind = 'call' AND {_PROMPT} > to_longest_prompt, false)"
    kept = f"NOT ({scenario.setting_sql('no_retries', 'false')} AND {_RETRY})" if scenario.has("no_retries") else "true"
    return f"(SELECT {', '.join(keep)}, {too_long} AS too_long, {columns} FROM {rows} WHERE {kept})"


def targets_sql(rules: dict[str, dict[str, Any]]) -> str:
    """A relation with the rules of each model that calls move to."""

    def value(item: Any) -> str:
        return "NULL::BIGINT" if item is None else literal(item) if isinstance(item, str) else str(item)

    rows = ", ".join(
        f"({literal(name)}, {', '.join(value(own[rule]) for rule in RULES)})" for name, own in rules.items()
    )
    return f"(VALUES {rows}) AS targets(target_name, {', '.join(f'new_{rule}' for rule in RULES)})"


def _retargeted(calls: str, scenario: Scenario, targets: str | None) -> str:
    """Adds `moved`, and the rules that now apply as `to_<rule>`."""
    if not targets:
        return f"(SELECT *, NULL::VARCHAR AS target, false AS moved, {', '.join(f'{rule} AS to_{rule}' for rule in RULES)} FROM {calls})"
    rules = ", ".join(f"if(moved, new_{rule}, {rule}) AS to_{rule}" for rule in RULES)
    chosen = f"LEFT JOIN {targets} ON target_name = {scenario.setting_sql('model', 'NULL')}"
    return f"""(
        SELECT calls.*, target_name AS target,
            target_name IS NOT NULL AND new_priced_model IS DISTINCT FROM priced_model AS moved, {rules}
        FROM {calls} AS calls {chosen if scenario.has("model") else f"CROSS JOIN {targets}"})"""


def _recached(rows: str, scenario: Scenario) -> str:
    """Apply the new model's cache rules and lifetime to the real pauses, keeping the breaks that were observed."""
    offered = " ".join(
        f"WHEN '{name}' THEN if({seconds} IN (to_cache_seconds, to_cache_long_seconds), {seconds}, NULL)"
        for name, seconds in LIFETIME_SECONDS.items()
    )
    return f"""(
        SELECT * REPLACE (
            if(redone, new_read, cache_read) AS cache_read,
            if(redone, new_write, cache_write) AS cache_write,
            if(redone, prompt - new_read - new_write, fresh_input) AS fresh_input,
            if(redone, if(new_lifetime = 3600, new_write, 0), write_1h) AS write_1h,
            if(redone, if(new_lifetime = 43200, new_write, 0), write_12h) AS write_12h)
        FROM (
            SELECT *, CASE
                WHEN NOT caching THEN 0
                WHEN kind = 'sum' THEN cache_write
                WHEN to_paid_writes AND prompt - uncacheable >= to_cache_minimum THEN greatest(prompt - uncacheable - new_read, 0)
                ELSE 0 END AS new_write
            FROM (
                SELECT *, (shared - if(to_cache_min_growth > cache_min_growth AND prompt - previous_prompt < to_cache_min_growth,
                    to_cache_min_growth, 0)) // to_cache_block * to_cache_block AS offered,
                    CASE WHEN NOT caching THEN 0
                        WHEN kind = 'sum' OR (NOT moved AND shared = cache_read) THEN cache_read
                        WHEN offered >= to_cache_minimum THEN offered ELSE 0 END AS new_read
                FROM (
                    SELECT *, CASE
                        -- What was read after the old lifetime had passed was kept warm by other traffic.
                        WHEN pause > new_lifetime THEN if(pause > lifetime, cache_read, 0)
                        WHEN {_BROKEN} OR (cause = 'expired' AND volatile)
                            THEN if(repair, greatest(reusable, cache_read + lost_tokens), cache_read)
                        WHEN cause = 'compacted' OR (cause = 'model_switched' AND target_is_mixed) THEN cache_read
                        ELSE greatest(reusable, cache_read) END AS shared,
                        moved OR (cause = 'model_switched' AND NOT target_is_mixed) OR (repair AND ({_BROKEN} OR volatile)) OR (forced AND NOT used AND caching)
                            OR NOT forced OR (used AND asked_lifetime IS NOT NULL
                                AND (asked_lifetime != old_lifetime OR asked_lifetime != written_lifetime)) AS redone
                    FROM (
                        SELECT *,
                            {scenario.setting_sql("repair", "false")} AS repair,
                            {scenario.setting_sql("caching", "NULL::BOOLEAN")} AS forced,
                            CASE {scenario.setting_sql("lifetime", "''")} {offered} WHEN 'shortest' THEN to_cache_seconds
                                WHEN 'longest' THEN to_cache_long_seconds END AS asked_lifetime,
                            CASE WHEN write_12h > 0 THEN 43200 WHEN write_1h > 0 THEN 3600
                                WHEN cache_write > 0 THEN cache_seconds END AS written_lifetime,
                            coalesce(lifetime, written_lifetime, cache_seconds) AS old_lifetime,
                            coalesce(asked_lifetime,
                                if(old_lifetime = to_cache_long_seconds, old_lifetime, to_cache_seconds)) AS new_lifetime,
                            cache_read + cache_write > 0 AS used,
                            to_caches AND coalesce(forced, true) AND (used OR (to_cache_automatic AND NOT to_paid_writes)
                                OR (thread_calls > 1 AND (thread_cached OR coalesce(forced, false)))) AS caching,
                            -- Tokens after the last cache marker stay there, as do all those of a lone call that wrote none.
                            if(cache_write > 0 OR (used AND (paid_writes OR thread_calls = 1)), fresh_input, 0) AS uncacheable,
                            target IS NULL AS target_is_mixed
                        FROM {rows})))))"""


def _compacted(rows: str, scenario: Scenario) -> str:
    """Each time a prompt has grown by the room left after a summary, add a summarising call and start the cache again."""
    rows = f"""(
        SELECT *, {scenario.setting_sql("compact_at", "NULL::BIGINT")} AS ceiling,
            least(first_prompt + {SUMMARY_TOKENS}, ceiling // 2) AS restart, ceiling - restart AS room,
            if(first_prompt < ceiling AND prompt > ceiling, (prompt - ceiling - 1) // room + 1, 0) AS round_now,
            if(previous_prompt > ceiling, (previous_prompt - ceiling - 1) // room + 1, 0) AS round_before,
            coalesce(round_now * room, 0) AS dropped, round_now > round_before AS compacts
        FROM {rows})"""
    cached = "cache_read + cache_write > 0"
    rewritten_prompt = f"if(compacts AND to_paid_writes AND {cached}, cache_read + cache_write, cache_write)"
    summary_prompt = "(previous_prompt - round_before * room)"
    return f"""(
        SELECT * EXCLUDE (summary) REPLACE (
            if(summary, 1, step) AS step,
            if(summary, if(was_hit, {summary_prompt}, 0), if(compacts, 0, cache_read)) AS cache_read,
            if(summary, 0, {rewritten_prompt}) AS cache_write,
            if(compacts AND write_1h > 0, {rewritten_prompt}, write_1h) AS write_1h,
            if(compacts AND write_12h > 0, {rewritten_prompt}, write_12h) AS write_12h,
            if(summary, if(was_hit, 0, {summary_prompt}), {_PROMPT} - if(compacts, 0, cache_read) - {rewritten_prompt})
                AS fresh_input,
            if(summary, {SUMMARY_TOKENS}, output) AS output,
            if(summary, 0, reasoning) AS reasoning,
            if(summary, 0, web_searches) AS web_searches,
            if(summary, 0, file_searches) AS file_searches)
        FROM (
            SELECT *, unnest(if(compacts, [false, true], [false])) AS summary
            FROM {_trimmed(f"(SELECT *, cache_read * 2 > prompt AS was_hit FROM {rows})", "dropped")}))"""


def _trimmed(rows: str, tokens: str) -> str:
    """Take tokens off the old end of the prompt, which is the cheapest: reads, then writes, then fresh input."""
    return f"""(
        SELECT * REPLACE (
            greatest(cache_read - {tokens}, 0) AS cache_read,
            greatest(cache_write - greatest({tokens} - cache_read, 0), 0) AS cache_write,
            fresh_input - greatest({tokens} - cache_read - cache_write, 0) AS fresh_input)
        FROM {rows})"""
