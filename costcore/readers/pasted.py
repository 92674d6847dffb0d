"""One call as a person pastes it: a usage object of any SDK, a response, a stream, or a line of any log."""

from dataclasses import dataclass
from typing import Any

import msgspec

from costcore.calls import Call
from costcore.errors import BadRow, UnreadableFile
from costcore.readers.call_columns import as_calls
from costcore.readers.detect import read_document
from costcore.readers.fields.counts import roles_in
from costcore.readers.fields.tags import snake_case
from costcore.readers.formats.apis.response_fields import usage_in
from costcore.readers.json.log_lines import record_in
from costcore.readers.reader import Reading
from costcore.readers.sources.files import documents, upload

MAX_PASTED = 2**22  # characters

# The first of these keys that a usage object has says whose it is.
_DIALECTS = {
    "prompt_tokens": "OpenAI Chat",
    "input_tokens_details": "OpenAI Responses",
    "prompt_token_count": "Gemini",
    "total_input_tokens": "Gemini Interactions",
    "cache_creation_input_tokens": "Anthropic",
    "cache_write_input_tokens": "Bedrock Converse",
    "cache_read_input_tokens": "Anthropic",
    "cache_audio_read_tokens": "Pydantic AI",
}
_OTHER_DIALECT = "Usage object"


@dataclass(frozen=True)
class Pasted:
    calls: list[Call]  # the call, and any further billed steps of it
    dialect: str | None = None  # whose usage object it is, or the log's format
    faults: tuple[str, ...] = ()


def read_pasted(text: str) -> Pasted:
    """Raises `UnreadableFile`, with the reason in plain words, where the text holds no call."""
    if len(text) > MAX_PASTED:
        raise UnreadableFile(f"it is longer than {MAX_PASTED:,} characters; import it as a file")
    text, record = _as_a_log(text.strip().strip("`").removeprefix("json").strip())
    reading = Reading("pasted")
    document = next(documents(upload(reading.name, text.encode(errors="replace"))))
    calls = [call for _, batch in read_document(document, reading) for call in as_calls(batch)]
    calls = [call for call in calls if call.kind in ("call", "sum") and not call.unknown_usage]
    faults = [reason for _, reason in reading.problems]
    if not calls:
        raise UnreadableFile(
            faults[0] if faults else "it has no input token count, such as prompt_tokens or input_tokens"
        )
    later = [place for place, call in enumerate(calls) if place and not call.step]
    if later:
        faults.append(f"the text holds {len(later) + 1} calls, and this is the first")
        calls = calls[: later[0]]
    return Pasted(calls, _dialect(record) or reading.format, (*faults, *_not_understood(calls[0])))


def _as_a_log(text: str) -> tuple[str, dict[str, Any]]:
    """The text as a file would hold it, and its first record. A bare usage object gets a response around it."""
    if text.startswith('"'):  # only the `"usage": {...}` line
        text = "{" + text.rstrip(",") + "}"
    record = record_in(text) or {}
    try:
        is_bare = (
            not usage_in(record) and bool(roles_in(record) & {"input", "fresh_input"}) and _is_mostly_counts(record)
        )
    except BadRow as fault:
        raise UnreadableFile(str(fault)) from None
    if is_bare:
        record = {"usage": record, "model": record.get("model") or record.get("model_name")}
    if is_bare or text.startswith("{'"):
        text = msgspec.json.encode(record).decode()
    return text, record


def _is_mostly_counts(record: dict[str, Any]) -> bool:
    """A gateway's row has counts at its top too, but beside ids and times."""
    return record.keys().isdisjoint(("id", "request_id", "timestamp", "startTime", "start_time", "created_at"))


def _dialect(record: dict[str, Any]) -> str | None:
    response = record.get("response")
    usage = usage_in(record) or (usage_in(response) if isinstance(response, dict) else None)
    if not usage:
        return None
    if "inputTokenDetails" in usage or "cachedInputTokens" in usage or "promptTokens" in usage:
        return "Vercel AI SDK"
    if "inputTokens" in usage:
        return "Bedrock Converse"
    if isinstance(details := usage.get("input_token_details"), dict):
        return "OpenAI Realtime" if "text_tokens" in details else "LangChain"
    names = set(map(snake_case, usage))
    return next((dialect for key, dialect in _DIALECTS.items() if key in names), _OTHER_DIALECT)


def _not_understood(call: Call) -> list[str]:
    faults = [
        f"{key} ({count:,}) is not understood, and is not priced" for key, count in (call.not_understood or {}).items()
    ]
    if call.stated_tokens:
        tokens = call.fresh_input + call.cache_read + call.cache_write + call.output + call.reasoning
        faults.append(f"the usage states a total of {call.stated_tokens:,} tokens, but its counts add up to {tokens:,}")
    return faults
