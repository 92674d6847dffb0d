import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from uuid import UUID

import pytest
from google.genai.types import GenerateContentResponse

import costcore
from costcore.recorder import Recorder
from tests.support import chat, write_lines


@pytest.fixture
def path(tmp_path):
    return tmp_path / "logs" / "events.jsonl"


def events(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_the_nearest_tag_wins_and_ends_with_its_block(path):
    recorder = Recorder(path, feature="outer", team="Search")
    create = recorder.wrap(chat, stage="answer")
    with recorder.tagged(feature="inner", stage="ignored", request=UUID(int=1), plan="pro"):
        create()
        recorder.result("grounded", 0.5)
    create()
    inside, result, outside = events(path)
    assert (inside["feature"], inside["stage"], inside["team"], inside["tags"]) == (
        "inner",
        "answer",
        "Search",
        {"plan": "pro"},
    )
    assert result["requestId"] == inside["requestId"] == "00000000-0000-0000-0000-000000000001"
    assert (result["result"], result["score"]) == ("grounded", 0.5)
    assert (outside["feature"], outside.get("requestId")) == ("outer", None)


def test_concurrent_tasks_keep_their_own_tags(path):
    recorder = Recorder(path)

    @recorder.wrap
    async def answer(prompt):
        await asyncio.sleep(0)
        return chat(prompt=prompt)

    async def serve(number):
        with recorder.tagged(request=f"r{number}"):
            await asyncio.sleep(0)
            await answer(number)

    async def serve_all():
        await asyncio.gather(*map(serve, range(1, 21)))

    asyncio.run(serve_all())
    assert {event["requestId"]: event["usage"]["input"] for event in events(path)} == {f"r{n}": n for n in range(1, 21)}


def test_text_given_as_a_tag_is_not_stored(path):
    tags = {"prompt": "secret", "user_message": "secret", "topic": "secret " * 40, "feature": "a\nsecret"}
    Recorder(path).wrap(chat, **tags, extra={"secret": 1}, other=object())()
    assert "secret" not in path.read_text()
    assert costcore.read(path).totals["calls"] == 1


@pytest.mark.parametrize("returned", [None, "text", {"usage": "?"}, {"usage": {"prompt_tokens": -1}}, [1], object()])
def test_what_is_not_understood_is_returned_and_counted_as_unknown(path, returned):
    assert Recorder(path).wrap(lambda model: returned)(model="gpt-5") is returned
    [event] = events(path)
    assert (event["providerModel"], event["usageKnown"]) == ("gpt-5", False)


def test_a_generator_of_chunks(path):
    chunks = [chat(object="chat.completion.chunk") | {"usage": None}, chat(object="chat.completion.chunk")]
    assert list(Recorder(path).wrap(lambda: (chunk for chunk in chunks))()) == chunks
    assert costcore.read(path).totals["fresh_input"] == 1000


RAW = {
    "hour-long writes": {
        "model": "claude-sonnet-4-6",
        "usage": {
            "input_tokens": 10,
            "output_tokens": 20,
            "cache_creation_input_tokens": 3000,
            "cache_creation": {"ephemeral_1h_input_tokens": 2000, "ephemeral_5m_input_tokens": 1000},
            "server_tool_use": {"web_search_requests": 2},
        },
    },
    "passes": {
        "model": "claude-sonnet-4-6",
        "usage": {
            "input_tokens": 10,
            "output_tokens": 20,
            "iterations": [
                {"type": "compaction", "input_tokens": 9000, "output_tokens": 500},
                {"type": "message", "input_tokens": 10, "output_tokens": 20},
            ],
        },
    },
    "flex": chat(service_tier="flex"),
    "charged": chat() | {"id": "gen-1234567890abc", "usage": {"prompt_tokens": 5, "cost": 0.0000123, "is_byok": False}},
}


@pytest.mark.parametrize("name", RAW)
def test_a_call_costs_the_same_recorded_as_logged_raw(path, tmp_path, name):
    raw = {key: value for key, value in RAW[name].items() if key != "created"}
    Recorder(path).wrap(lambda: raw)()
    logged = costcore.read(write_lines(tmp_path / "raw.jsonl", [raw])).totals
    assert logged["spend_usd"] > 0
    assert costcore.read(path).totals == logged | {"undated_calls": 0}


def test_a_response_of_the_gemini_sdk(path):
    usage = {"promptTokenCount": 4947, "cachedContentTokenCount": 4837, "candidatesTokenCount": 142}
    body = {"usageMetadata": usage | {"thoughtsTokenCount": 300}, "candidates": [{"finishReason": "MAX_TOKENS"}]}
    Recorder(path).wrap(lambda model: GenerateContentResponse.model_validate(body))(model="gemini-2.5-pro")
    [event] = events(path)
    assert event["usage"] == {"input": 110, "cachedInput": 4837, "output": 142, "reasoning": 300}
    assert (event["providerModel"], event["outcome"]) == ("gemini-2.5-pro", "incomplete")


def test_lost_events_are_counted_logged_and_told_to_the_reader(path, caplog, monkeypatch):
    at_exit = []
    monkeypatch.setattr("atexit.register", at_exit.append)
    path.mkdir(parents=True)  # a folder cannot be appended to
    recorder = Recorder(path)
    create = recorder.wrap(chat)
    assert [create(), create()] == [chat(), chat()]
    path.rmdir()
    recorder.result("resolved")  # of no request
    recorder.result("grounded", "high", request="r1")
    create()
    assert recorder.dropped == 4
    [report] = at_exit
    report()
    assert [record.args[1] for record in caplog.records] == [1, 4]
    usage = costcore.read(path)
    assert usage.totals["calls"] == 1
    assert [problem.reason for problem in usage.problems] == [
        "the recorder could not write 4 of its events before this line"
    ]


WRITER = """
import sys
from concurrent.futures import ThreadPoolExecutor
from costcore.recorder import Recorder

response = {"model": "gpt-5", "usage": {"prompt_tokens": 7, "completion_tokens": 1}}
create = Recorder(sys.argv[1], **{f"tag{n}": "x" * 200 for n in range(50)}).wrap(lambda _: response)
list(ThreadPoolExecutor(4).map(create, range(100)))
print(*sorted({"duckdb", "pandas", "numpy", "pyarrow", "streamlit", "plotly", "yaml", "click"} & set(sys.modules)))
"""


def test_threads_and_processes_share_a_file_and_import_nothing_heavy(path):
    def write(_):
        return subprocess.run([sys.executable, "-c", WRITER, path], capture_output=True, text=True, check=True).stdout

    assert list(ThreadPoolExecutor(3).map(write, range(3))) == ["\n"] * 3
    assert len({event["callId"] for event in events(path)}) == 300
    assert costcore.read(path).totals["fresh_input"] == Decimal(2100)
