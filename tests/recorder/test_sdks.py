"""The real SDKs, against a local stand-in."""

import asyncio
import gc
from decimal import Decimal
from operator import attrgetter

import anthropic
import openai
import pytest

import costcore
from costcore.recorder import Recorder
from tests.recorder.stand_in import REPLY, serving
from tests.support import run_json

PROMPT = "the private prompt"
MESSAGES = [{"role": "user", "content": PROMPT}]
APIS = {
    "chat.completions": ("OpenAI", {"messages": MESSAGES}),
    "responses": ("OpenAI", {"input": PROMPT, "metadata": {"topic": PROMPT}}),
    "messages": ("Anthropic", {"messages": MESSAGES, "max_tokens": 500}),
}


class Api:
    def __init__(self, name, port, folder):
        self.name, self.port, self.path = name, port, folder / "events.jsonl"
        self.recorder = Recorder(self.path, feature="support")
        self.book = folder / "book.yaml"
        self.book.write_text("models: {stand-in: {prices: {input: 2, cache_read: 0.2, output: 12}}}")

    def start(self, method, is_async=False, fault="", **options):
        maker, arguments = APIS[self.name]
        kind = getattr(openai if maker == "OpenAI" else anthropic, "Async" * is_async + maker)
        self.client = kind(api_key="none", base_url=f"http://127.0.0.1:{self.port}", max_retries=0)
        if self.name == "chat.completions" and (method == "stream" or options.get("stream")):
            options.setdefault("stream_options", {"include_usage": True})
        function = self.recorder.wrap(attrgetter(f"{self.name}.{method}")(self.client), stage="answer")
        return function(model="stand-in", extra_headers={"x-fault": fault}, **arguments, **options)

    def check(self, outcome, is_known):
        assert "private" not in self.path.read_text()
        assert self.recorder.dropped == 0
        report = run_json("report", self.path, "--pricebook", self.book, "--by", "model,feature,stage,outcome")
        [row] = report["rows"]
        assert (row["model"], row["feature"], row["stage"], row["outcome"]) == (
            "stand-in",
            "support",
            "answer",
            outcome,
        )
        expected = (1, 0, "0.0064914") if is_known else (0, 1, "0")
        assert (row["calls"], row["unknown_usage_calls"], row["cost_usd"]) == expected
        assert report["problems"] == []


@pytest.fixture(scope="module")
def server():
    with serving() as running:
        yield running


@pytest.fixture(params=APIS)
def api(request, server, tmp_path):
    return Api(request.param, server.server_port, tmp_path)


only_anthropic = pytest.mark.parametrize("api", ["messages"], indirect=True)


def test_a_response_comes_back_as_it_is(api):
    assert REPLY in api.start("create").model_dump_json()
    api.check("completed", is_known=True)


def test_an_awaited_response(api):
    assert REPLY in asyncio.run(api.start("create", is_async=True)).model_dump_json()
    api.check("completed", is_known=True)


def test_a_stream_passes_every_chunk_on(api):
    stream = api.start("create", stream=True)
    assert stream.response.status_code == 200
    assert len(list(stream)) == {"chat.completions": 3, "responses": 3, "messages": 6}[api.name]
    api.check("completed", is_known=True)


def test_an_async_stream(api):
    async def read():
        async with await api.start("create", is_async=True, stream=True) as stream:
            return "".join([chunk.model_dump_json() async for chunk in stream])

    assert REPLY in asyncio.run(read())
    api.check("completed", is_known=True)


FINAL = {"chat.completions": "get_final_completion", "responses": "get_final_response", "messages": "get_final_message"}


def test_a_stream_helper_that_is_never_iterated(api):
    with api.start("stream") as stream:
        assert REPLY in getattr(stream, FINAL[api.name])().model_dump_json(warnings=False)
    api.check("completed", is_known=True)


def test_an_async_stream_helper(api):
    async def read():
        async with api.start("stream", is_async=True) as stream:
            await anext(stream)
            return await getattr(stream, FINAL[api.name])()

    assert REPLY in asyncio.run(read()).model_dump_json(warnings=False)
    api.check("completed", is_known=True)


@only_anthropic
@pytest.mark.parametrize("then_final", [False, True])
def test_text_stream_goes_round_the_events(api, then_final):
    with api.start("stream") as stream:
        assert "".join(stream.text_stream) == REPLY
        if then_final:
            stream.get_final_message()
    api.check("completed", is_known=True)


@only_anthropic
def test_leaving_text_stream_early_is_a_cancel(api):
    with api.start("stream") as stream:
        next(stream.text_stream)
    api.check("cancelled", is_known=False)


@pytest.mark.parametrize("closed", [True, False])
def test_a_stream_that_is_closed_or_dropped_is_cancelled(api, closed):
    stream = api.start("create", stream=True)
    next(stream)
    if closed:
        stream.close()
    del stream
    gc.collect()
    api.check("cancelled", is_known=False)


def test_a_cancelled_task(api, server):
    async def cancel():
        server.has_hung.clear()
        task = asyncio.create_task(api.start("create", is_async=True, fault="hang"))
        await asyncio.to_thread(server.has_hung.wait, 60)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel())
    api.check("cancelled", is_known=False)


def test_a_failure_reaches_the_caller_and_its_text_is_not_stored(api):
    with pytest.raises((openai.InternalServerError, anthropic.InternalServerError), match=PROMPT):
        api.start("create", fault="refuse")
    api.check("failed", is_known=False)
    assert list(costcore.read(api.path).by("error_type")["error_type"]) == ["InternalServerError"]


def test_an_error_inside_a_stream(api):
    with pytest.raises((openai.APIError, anthropic.APIError)):
        list(api.start("create", stream=True, fault="error"))
    api.check("failed", is_known=False)


@only_anthropic
def test_a_stream_that_stops_short_is_not_priced_at_its_first_counts(api):
    list(api.start("create", stream=True, fault="cut"))
    api.check("failed", is_known=False)


@pytest.mark.parametrize("api", ["chat.completions"], indirect=True)
def test_a_chat_stream_that_was_not_asked_for_usage_is_unknown_not_free(api):
    list(api.start("create", stream=True, stream_options=openai.omit))
    api.check("completed", is_known=False)
    assert costcore.read(api.path).totals["spend_usd"] == Decimal(0)
