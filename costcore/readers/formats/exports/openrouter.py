"""OpenRouter's activity: generation_id,created_at,cost_total,...,tokens_prompt,tokens_completion,model_permaslug."""

import re

from costcore.calls import NO_CACHE_READ, NO_CACHE_WRITE
from costcore.readers.call_columns import CallColumns
from costcore.readers.fields.tags import OUTCOMES
from costcore.readers.fields.usage import split_input, split_output
from costcore.readers.tables.cells import Row
from costcore.readers.tables.column_blocks import Columns
from costcore.readers.tables.reader_kinds import ColumnReader

_COUNTS = {"fresh_input": "prompt", "cache_read": "cached", "output": "completion", "reasoning": "reasoning"}
_TAGS = {"provider_name": "upstream", "app_name": "app", "api_key_name": "api_key_name"}
_NO_ID_OR_DATE = "the row has no id and no date"


class OpenRouter(ColumnReader):
    name = "OpenRouter activity"
    how_to_export = "On openrouter.ai open Logs, then export the CSV from the menu."
    known_counts = re.compile(r"tokens_(prompt|cached|completion|reasoning)")

    @staticmethod
    def claims(columns: frozenset[str]) -> bool:
        return {"generation_id", "tokens_prompt", "cost_total"} <= columns

    def read(self, columns: Columns) -> CallColumns:
        ids, times = columns.texts("generation_id"), columns.times("created_at")
        if None in times:
            columns.give_up((pair == (None, None) for pair in zip(ids, times, strict=True)), _NO_ID_OR_DATE)
        calls: CallColumns = {field: columns.counts(f"tokens_{name}") for field, name in _COUNTS.items()}
        columns.take_out(calls, "fresh_input", ["cache_read"], split_input, [True] * columns.size)
        columns.take_out(calls, "output", ["reasoning"], split_output, [True] * columns.size)
        costs = columns.amounts("cost_total", optional=True)
        # With the user's own key, `cost_total` is OpenRouter's fee alone and the provider bills the rest.
        if any(upstream := columns.amounts("byok_usage_inference", optional=True)):
            costs = [(fee or 0) + rest if rest else fee for fee, rest in zip(costs, upstream, strict=True)]
        unreported = NO_CACHE_WRITE if "tokens_cached" in columns.raw else NO_CACHE_WRITE | NO_CACHE_READ
        calls |= {
            "id": ids,
            "time": times,
            "model": columns.each(self._model, "model_permaslug", "model"),
            "provider": ["openrouter"] * columns.size,
            "unreported": [unreported] * columns.size,
            "reported": costs,
            "charged": [cost is not None for cost in costs],
            "outcome": columns.each(self._outcome, "cancelled", "finish_reason_normalized"),
            "user": columns.texts("user"),
            "tags": columns.each(self._tags, *_TAGS),
            "latency_ms": [float(ms[:12]) if ms.isdecimal() else None for ms in columns["generation_time_ms"]],
        }
        if self.unknown_counts:
            calls["not_understood"] = columns.not_understood(self.unknown_counts)
        return calls

    def _model(self, row: Row) -> str | None:
        return self.cells.text(row, "model_permaslug") or self.cells.text(row, "model")

    def _outcome(self, row: Row) -> str | None:
        return "cancelled" if self.cells.flag(row, "cancelled") else OUTCOMES.get(row["finish_reason_normalized"])

    def _tags(self, row: Row) -> dict[str, str]:
        return {tag: text for column, tag in _TAGS.items() if (text := self.cells.text(row, column))}
