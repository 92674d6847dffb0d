"""OpenRouter's activity: generation_id,created_at,cost_total,...,tokens_prompt,tokens_completion,model_permaslug."""

from costcore.calls import NO_CACHE_READ, NO_CACHE_WRITE, Call
from costcore.errors import BadRow
from costcore.readers.cells import Row
from costcore.readers.reader import TableReader
from costcore.readers.tags import OUTCOMES
from costcore.readers.usage import split_input, split_output

_TAGS = {"provider_name": "upstream", "app_name": "app", "api_key_name": "api_key_name"}


class OpenRouter(TableReader):
    name = "OpenRouter activity"
    how_to_export = "On openrouter.ai open Logs, then export the CSV from the menu."

    @staticmethod
    def claims(columns: frozenset[str]) -> bool:
        return {"generation_id", "tokens_prompt", "cost_total"} <= columns

    def read(self, row: Row) -> None:
        cells = self.cells
        text, count = cells.text, cells.count
        model = text(row, "model_permaslug") or text(row, "model")
        call = Call(text(row, "generation_id"), cells.time(row, "created_at"), model)
        if call.id is None and call.time is None:
            raise BadRow("the row has no id and no date")
        fault = split_input(call, count(row, "tokens_prompt"), count(row, "tokens_cached"))
        self.warn(split_output(call, count(row, "tokens_completion"), count(row, "tokens_reasoning")) or fault)
        call.unreported = NO_CACHE_WRITE if "tokens_cached" in row else NO_CACHE_WRITE | NO_CACHE_READ
        call.provider, call.reported = "openrouter", cells.amount(row, "cost_total")
        # With the user's own key, `cost_total` is OpenRouter's fee alone and the provider bills the rest.
        if row.get("byok_usage_inference") != "0" and (upstream := cells.amount(row, "byok_usage_inference")):
            call.reported = (call.reported or 0) + upstream
        call.charged = call.reported is not None
        ending = row.get("finish_reason_normalized", "")
        call.outcome = "cancelled" if cells.flag(row, "cancelled") else OUTCOMES.get(ending)
        call.user = text(row, "user")
        if (latency := row.get("generation_time_ms", "")).isdecimal():
            call.latency_ms = float(latency[:12])
        call.tags = {tag: value for column, tag in _TAGS.items() if (value := text(row, column))}
        self.add(call)
