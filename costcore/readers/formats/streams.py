"""Captured streams of any provider: `data: {...}` lines, or the events as JSON. A stream's counts are never added."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import msgspec

from costcore.errors import BadRow
from costcore.readers.formats.responses import Response, Responses
from costcore.readers.reader import NO_USAGE, Reading
from costcore.readers.usage_objects import AnthropicUsage, Usage

_MAX_OPEN = 10_000


class Delta(msgspec.Struct, gc=False):
    stop_reason: str | None = None


class Event(Response):
    message: Response | str | None = None
    delta: Delta | str | None = None
    interaction: Response | None = None


def apply_delta(message: Response, event: Event) -> None:
    """Anthropic's `message_delta` restates the counts that it has, and leaves the others as they were."""
    if type(event.delta) is Delta:
        message.stop_reason = event.delta.stop_reason or message.stop_reason
    message.usage = message.usage or Usage()
    for name in AnthropicUsage.__struct_fields__ if event.usage else ():
        if value := getattr(event.usage, name):
            setattr(message.usage, name, value)


class Streams(Responses):
    name = "Stream capture"
    how_to_export = (
        "Save the stream as it arrives, as `data:` lines or one JSON event a line. "
        'For OpenAI Chat, ask for `stream_options={"include_usage": True}`.'
    )
    record = Event
    splittable = False

    def __init__(self, reading: Reading, opening: str) -> None:
        super().__init__(reading, opening)
        # Each stream's first line, its response so far, and the event around that.
        self._open: dict[object, tuple[int, Response, Event | None]] = {}

    @staticmethod
    def claims(record: Mapping[str, Any]) -> bool:
        kind, candidates = str(record.get("type")), record.get("candidates")
        first = candidates[0] if isinstance(candidates, list) and candidates else None
        return (
            kind == "message_start"
            or (kind.startswith("response.") and "response" in record)
            or record.get("object") == "chat.completion.chunk"
            or (isinstance(first, dict) and "content" in first and not _first(first, "finishReason", "finish_reason"))
        )

    def read(self, record: Any) -> None:
        event: Event = record
        kind, body = event.type, event.response or event.interaction
        if kind == "message_start" and type(event.message) is Response:
            self._close("message")
            self._open["message"] = self.line, event.message, event
        elif kind == "message_delta":
            if "message" not in self._open:
                raise BadRow("the start of this stream is missing, so its model and input are unknown")
            apply_delta(self._open["message"][1], event)
            self.reading.merged += 1
        elif type(body) is Response:
            is_event = event.interaction or (kind or "").startswith("response.")
            self._hold(body.id if is_event else object(), body, event)
        elif event.choices or event.candidates or event.usage or event.usageMetadata or event.usage_metadata:
            self._read_chunk(event)
        elif kind == "error" and "message" in self._open:
            self._open["message"][1].stop_reason = "error"
        else:
            self.skip(NO_USAGE)

    def finish(self) -> None:
        for key in list(self._open):
            self._close(key)

    def _read_chunk(self, chunk: Event) -> None:
        key: object = chunk.responseId or chunk.response_id or chunk.id or None
        is_part = chunk.choices or chunk.object == "chat.completion.chunk" or chunk.candidates or _gemini(chunk)
        if chunk.object == "chat.completion" or not (is_part or (key and key in self._open)):
            key = object()  # a whole response among the streams
        elif key in self._open:
            before = self._open[key][1]
            if _is_another_stream(before, chunk, has_id=key is not None):
                self._close(key)
            else:
                chunk.usage, chunk.usageMetadata = chunk.usage or before.usage, _gemini(chunk) or _gemini(before)
                chunk.choices = chunk.choices if _has_ended(chunk) else before.choices
                chunk.model, chunk.created = chunk.model or before.model, before.created or chunk.created
        self._hold(key, chunk, None)

    def _hold(self, key: object, body: Response, around: Event | None) -> None:
        earlier = self._open.get(key)
        self.reading.merged += earlier is not None
        self._open[key] = earlier[0] if earlier else self.line, body, around
        if len(self._open) > _MAX_OPEN:
            self._close(next(key for key in self._open if key != "message"))

    def _close(self, key: object) -> None:
        if key not in self._open:
            return
        line = self.line
        self.line, body, around = self._open.pop(key)
        if not (body.usage or _gemini(body) or body.x_groq):
            if body.status != "failed":
                self.warn("the stream has no usage: it was cut off, or include_usage was not set")
            body.object, body.status = "response", body.status if body.status in ("failed", "cancelled") else None
        elif (key == "message" and body.stop_reason is None) or (body.candidates and not _has_ended(body)):
            self.warn("the stream was cut off, so its output is a lower bound")
        try:
            self.add_response(body, around)
        except BadRow as fault:
            self.give_up(fault)
        self.line = line


def _first(record: Mapping[str, Any], *keys: str) -> Any:
    return next(filter(None, map(record.get, keys)), None)


def _gemini(chunk: Response) -> Usage | None:
    return chunk.usageMetadata or chunk.usage_metadata


def _has_ended(chunk: Response) -> bool:
    return any(choice.finish_reason or choice.finishReason for choice in chunk.choices or chunk.candidates or ())


def _is_another_stream(before: Response, chunk: Response, has_id: bool) -> bool:
    """Ollama's ids come round again, and older Gemini streams have none."""
    if _has_ended(before):
        return bool(chunk.choices or chunk.candidates) and not (has_id and (chunk.usage or _gemini(chunk)))
    earlier, later = _gemini(before), _gemini(chunk)
    if has_id or earlier is None or later is None or _has_ended(chunk):
        return False
    (prompt, output), (next_prompt, next_output) = _gemini_counts(earlier), _gemini_counts(later)
    return prompt != next_prompt or 0 < next_output <= output


def _gemini_counts(usage: Usage) -> tuple[int | None, int]:
    output = usage.candidatesTokenCount or usage.candidates_token_count or 0
    return usage.promptTokenCount or usage.prompt_token_count, output
