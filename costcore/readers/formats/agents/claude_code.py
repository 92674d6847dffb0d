"""Claude Code transcripts: {"type": "assistant", "message": {"id": ..., "usage": ...}, "sessionId": ...}."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from costcore.calls import Call
from costcore.readers.fields.counts import NO_RULES, Usage
from costcore.readers.fields.everyday_usage import fill_if_no_less_output
from costcore.readers.fields.tags import OUTCOMES
from costcore.readers.fields.usage import fill, steps_of
from costcore.readers.fields.values import Moment, amount, label, microseconds
from costcore.readers.formats.apis.response_fields import Diagnostics
from costcore.readers.formats.usage_reader import UsageReader
from costcore.readers.pieces.claude_code import TEXT_IN_SIGNATURE, ClaudeThread
from costcore.readers.pieces.conversation import prompt_of
from costcore.readers.reader import NO_USAGE, Reading
from costcore.readers.sources.log_locations import Agent, folders_in_setting, xdg_config

_OWN_LINE_TYPES = ("file-history-snapshot", "queue-operation", "permission-mode", "last-prompt", "ai-title")
_NOTHING, _NULL = msgspec.Raw(), msgspec.Raw(b"null")
_decode_usage = msgspec.json.Decoder(dict[str, Any]).decode

ThreadKey = tuple[str | None, str | None]  # a session, and a subagent

# How the lines open that need not be decoded. A line whose keys are in any other order is decoded.
_BOOKKEEPING = rb'\{"type":"(?:file-history-|queue-operation|last-prompt|api-request)'
_FIRST_OBJECT = rb'\{"parentUuid"[^{]*+'
_PROGRESS = rb'(?<="data":)\{"type":"(?:bash|hook|mcp)_progress"'
_SENT_TO_MODEL = (
    rb'(?:(?<="message":)|(?<="message": ))\{"role": ?"user"|(?<="data":)\{"message":\{"type":"user"|(?<="attachment":)'
)
_NO_MESSAGE = re.compile(b"%s%s|%s" % (_FIRST_OBJECT, _PROGRESS, _BOOKKEEPING))
_NO_COUNTS = re.compile(b"%s(?:%s|%s)|%s" % (_FIRST_OBJECT, _SENT_TO_MODEL, _PROGRESS, _BOOKKEEPING))

# A reply's first lines hold the output count as it was when the stream began. In real logs it is at most 26.
_MAX_PLACEHOLDER = 40
# Measured on real transcripts. Claude 4.7 and later make about 30% more tokens of the same text.
_CHARACTERS_A_TOKEN, _CHARACTERS_A_NEWER_TOKEN = 3.05, 2.35
_THINKING = re.compile(rb'\[\{"type": ?"thinking"')
_NEWER_TOKENIZER = re.compile(r"claude-[a-z]+-(?:4-[7-9]\b|[5-9])")


def _folders() -> list[Path]:
    roots = folders_in_setting("CLAUDE_CONFIG_DIR") or [Path.home() / ".claude", xdg_config() / "claude"]
    return [root / "projects" for root in roots]


AGENT = Agent("Claude Code", _folders)


class Message(msgspec.Struct, gc=False):
    model: str | None = None
    id: str | None = None
    content: msgspec.Raw = _NOTHING
    stop_reason: str | None = None
    usage: msgspec.Raw = _NULL  # most lines repeat the one before, and need not be decoded
    diagnostics: Diagnostics | None = None


class Relayed(msgspec.Struct, gc=False):
    """A subagent's line, inside a progress line of its parent."""

    type: Any = None
    message: Message | str | None = None
    uuid: Any = None
    timestamp: Moment | None = None


class Progress(msgspec.Struct, gc=False):
    message: Relayed | str | None = None
    agentId: str | None = None


class Line(msgspec.Struct, gc=False):
    parentUuid: Any = None
    isSidechain: bool | None = None
    cwd: str | None = None
    sessionId: str | None = None
    gitBranch: str | None = None
    type: str | None = None
    message: Message | str | None = None
    uuid: Any = None
    timestamp: Moment | None = None
    requestId: str | None = None
    agentId: str | None = None
    data: Progress | str | list[msgspec.Raw] | None = None
    costUSD: float | None = None
    effort: Any = None
    totalCostUSD: Any = None
    subtype: Any = None
    isMeta: Any = None
    isCompactSummary: Any = None
    attachment: msgspec.Raw = _NOTHING
    rendered: msgspec.Raw = _NOTHING


class Reply(msgspec.Struct, gc=False):
    """A call is written once per content block, and only its fullest line has the final output count."""

    call: Call
    usage: msgspec.Raw = _NOTHING  # as the fullest line has it
    passes: Usage | None = None  # the same, where the call was billed in several passes
    fault: str | None = None
    is_finished: bool = False
    length: float = 0  # of its blocks as JSON, whose keys and ids make up for the tokens that frame a tool call
    blocks: tuple[msgspec.Raw, ...] = ()  # not yet in `length`: most replies finish, and are never measured
    lines: tuple[object, ...] = ()  # those seen so far: a session that is resumed can write them again

    def estimate_output(self, growth: int = 0) -> None:
        """From the reply's length. The next prompt holds the reply, so its `growth` is a limit."""
        call = self.call
        for block in self.blocks:
            self.length += _thinking_length(block) if _THINKING.match(block) else len(block)
        self.blocks = ()
        logged, call.unlogged_output = call.output + call.reasoning, 0
        if not self.is_finished and logged <= _MAX_PLACEHOLDER:
            tokens = round(self.length / _characters_a_token(call.model))
            if 0 < growth < tokens:
                tokens = growth
            if tokens > 2 * logged:
                call.unlogged_output = tokens - logged


@lru_cache(maxsize=256)
def project_name(folder: str | None) -> str | None:
    """The last part of a working directory, from any system."""
    return label((folder or "").replace("\\", "/").rstrip("/").rpartition("/")[2])


class ClaudeCode(UsageReader):
    """A transcript is read whole, since a call's pieces and its unlogged output depend on the calls around it."""

    name = "Claude Code"
    how_to_export = "Transcripts are in `~/.claude/projects`. Give the whole folder: subagents have their own files."
    record = Line
    is_agent = True

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self.passed_over = _NO_MESSAGE if reading.with_pieces else _NO_COUNTS
        self._with_pieces = reading.with_pieces
        self._replies: dict[str, Reply] = {}
        self._last_replies: dict[ThreadKey, Reply] = {}
        self._threads: dict[ThreadKey, ClaudeThread] = {}
        self._main_thread: ClaudeThread | None = None
        self._seen: set[tuple[object, ...]] = set()
        self._latest: Call | None = None
        self._other_lines = 0

    @staticmethod
    def claims(record: Mapping[str, Any]) -> bool:
        kind, message = record.get("type"), record.get("message")
        return (
            kind in _OWN_LINE_TYPES
            or (kind is not None and ("parentUuid" in record or "leafUuid" in record))
            or (kind in ("assistant", None) and isinstance(message, dict) and "usage" in message)
        )

    def read(self, record: Line) -> None:
        if type(record.data) is Progress and type(relayed := record.data.message) is Relayed:
            record.type, record.message, record.uuid = relayed.type, relayed.message, relayed.uuid
            record.timestamp = relayed.timestamp or record.timestamp
            record.isSidechain, record.agentId = True, record.data.agentId
        record.agentId = (record.agentId or "subagent") if record.isSidechain else None
        message = record.message
        if type(message) is not Message or message.usage == _NULL:
            self._other_lines += 1
            if record.type == "cost-state":
                self._add_stated_total(record)
            elif self._with_pieces:
                self._read_message(record)
        elif message.model == "<synthetic>":
            self.skip("a local notice, not a call")
        else:
            self._read_reply(record, message)

    def finish(self) -> None:
        for reply in self._last_replies.values():
            reply.estimate_output()
        for reply in self._replies.values():
            if reply.fault:
                self.reading.add_problem(reply.call.line, reply.fault)
            if reply.passes:
                self.calls += steps_of(reply.call, reply.passes, self.rules)
            else:
                self.calls.append(reply.call)
        if self._other_lines:
            self.skip(NO_USAGE, self._other_lines)

    def _read_reply(self, record: Line, message: Message) -> None:
        key = message.id or record.requestId or f"\n{self.line}"
        if (reply := self._replies.get(key)) is None:
            reply = self._replies[key] = self._begin_reply(record, message)
        else:
            if message.usage != reply.usage:
                self._take_if_fuller(reply, message.usage)
            self.reading.merged += 1
        if message.diagnostics is not None:
            message.diagnostics.explain(reply.call)
        if message.stop_reason and not reply.is_finished:
            reply.is_finished, reply.call.unlogged_output, reply.blocks = True, 0, ()
            reply.call.outcome = OUTCOMES.get(message.stop_reason)
        if reply.is_finished and not self._with_pieces:
            return
        if record.uuid is None or (mark := (record.uuid, len(message.content))) not in reply.lines:
            if not reply.is_finished:
                reply.blocks += (message.content,)
            if record.uuid is not None:
                reply.lines += (mark,)
            if self._with_pieces:
                self._thread(record).read_reply(message.content)

    def _begin_reply(self, record: Line, message: Message) -> Reply:
        call = Call(message.id or record.requestId, microseconds(record.timestamp), message.model)
        call.session, call.subagent, call.line = record.sessionId, record.agentId, self.line
        call.project, call.branch = project_name(record.cwd), record.gitBranch or None
        if record.effort is not None:
            call.effort = label(record.effort)
        if record.costUSD is not None:
            call.reported = amount(record.costUSD)
        reply = Reply(call)
        self._take_if_fuller(reply, message.usage)
        thread = record.sessionId, record.agentId
        if (last := self._last_replies.get(thread)) and not last.is_finished:
            last.estimate_output(prompt_of(call) - prompt_of(last.call))
        self._last_replies[thread], self._latest = reply, call
        if self._with_pieces:
            self._thread(record).conversation.attach(call)
        return reply

    def _take_if_fuller(self, reply: Reply, written: msgspec.Raw) -> None:
        call = reply.call
        if self.rules is NO_RULES and fill_if_no_less_output(call, written):
            reply.fault = reply.passes = None
        else:
            usage = _decode_usage(written)
            output, passes = usage.get("output_tokens"), usage.get("iterations")
            if type(output) is int and 0 <= output < call.output + call.reasoning and not passes:
                return
            if "iterations" in usage and (not passes or _is_one_plain_pass(passes)):
                passes = None
                del usage["iterations"]
            reply.fault, reply.passes = fill(call, usage, self.rules), usage if passes else None
        reply.usage = written.copy()  # a view would keep its whole line
        if call.unlogged_output:
            reply.estimate_output()

    def _read_message(self, record: Line) -> None:
        message = record.message
        if record.subtype == "compact_boundary":
            if self._is_new(record, _NOTHING):
                self._thread(record).conversation.summary()
        elif record.attachment:
            if self._is_new(record, record.attachment):
                self._thread(record).read_attachment(record.attachment, record.rendered)
        elif record.type == "user" and type(message) is Message and self._is_new(record, message.content):
            self._thread(record).read_message(message.content, bool(record.isCompactSummary), bool(record.isMeta))

    def _is_new(self, record: Line, content: msgspec.Raw) -> bool:
        """A session that is resumed can write its earlier lines again."""
        if type(record.uuid) is not str:
            return True
        known = len(self._seen)
        self._seen.add((record.uuid, record.timestamp, len(content)))
        return len(self._seen) > known

    def _thread(self, record: Line) -> ClaudeThread:
        if thread := self._threads.get(key := (record.sessionId, record.agentId)):
            return thread
        main = self._main_thread
        if record.agentId:
            thread = ClaudeThread(main.conversation.folder if main else record.cwd)
        elif main and (record.parentUuid or not record.sessionId or (None, None) in self._threads):
            thread = main  # a resumed session goes on under a new id
        else:
            thread = self._main_thread = ClaudeThread(record.cwd)
        self._threads[key] = thread
        return thread

    def _add_stated_total(self, record: Line) -> None:
        """Claude Code's own running total. It includes calls that the transcript leaves out, such as compactions."""
        latest = self._latest
        if latest and type(record.totalCostUSD) in (int, float) and (session := record.sessionId or latest.session):
            total = Call(f"cost-state-{session}", latest.time, kind="stated", id_is_unique=True)
            total.session, total.reported, total.line = session, amount(record.totalCostUSD), self.line
            self.calls.append(total)
            self.reading.kept -= 1
            self.reading.states_totals = True


def _is_one_plain_pass(passes: object) -> bool:
    return type(passes) is list and len(passes) == 1 and type(passes[0]) is dict and passes[0].get("type") == "message"


def _thinking_length(content: msgspec.Raw) -> float:
    """The log may hold all of the thinking, a summary or none. Its signature always holds all of it."""
    block = bytes(content)
    if (start := block.rfind(b'"signature":', 0, block.rfind(b":") + 1)) < 0:  # one byte is found far sooner
        return len(block)
    end = block.find(b"}", start)
    return max((end - start) * TEXT_IN_SIGNATURE, start) + len(block) - end


@lru_cache(maxsize=64)
def _characters_a_token(model: str | None) -> float:
    return _CHARACTERS_A_NEWER_TOKEN if _NEWER_TOKENIZER.search(model or "") else _CHARACTERS_A_TOKEN
