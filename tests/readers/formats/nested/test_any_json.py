import gzip
import json

import pytest

import costcore
from costcore.errors import UnreadableFile
from costcore.readers.sources.files import find_files
from tests.readers.support import read, reasons
from tests.support import chat, write_lines


def usage(prompt, output=10):
    return {"input_tokens": prompt, "output_tokens": output}


def prompts(content):
    calls, reading = read(content if isinstance(content, list | str) else [content])
    assert reading.problems == []
    return sorted(call.fresh_input for call in calls)


@pytest.mark.parametrize(
    "summary",
    [
        {"usage": usage(500, 30)},
        {"totalUsage": usage(500, 30)},
        {"input_tokens": 500, "output_tokens": 30},
        {"info": {"model_stats": {"gpt-5": usage(500, 30)}}},
        {"report": {"spent": usage(500, 30)}},
        {"usage": usage(300), "totalUsage": usage(500, 30)},  # Vercel's AI SDK repeats the last step too
        {"limits": usage(9000), "estimatedTokenUsage": usage(480)},
        {"result": {"last": {"usage": usage(300)}}},
    ],
)
def test_a_summary_or_a_repeat_is_not_a_call_and_equal_steps_are(summary):
    steps = [{"usage": usage(100)}, {"usage": usage(100)}, {"usage": usage(300)}]
    assert prompts({"model": "gpt-5", "steps": steps, **summary}) == [100, 100, 300]


def test_equal_calls_under_two_names_are_two_calls():
    assert prompts({"cases": {"q1": {"usage": usage(7)}, "q2": {"usage": usage(7)}}}) == [7, 7]


def test_every_list_of_responses_is_read():
    assert prompts({"train": [chat(1, 10)], "test": [chat(2, 20), chat(1, 10)]}) == [10, 20]


def test_a_response_keeps_the_calls_that_its_tools_made():
    assert prompts({"turns": [chat(1, 900) | {"subagent": {"calls": [chat(2, 20)]}}]}) == [20, 900]


def test_usage_that_a_prompt_or_a_tool_quotes_is_not_a_call():
    quoted = {"role": "tool", "content": json.dumps(chat(9)), "arguments": {"usage": usage(5)}}
    assert prompts({"messages": [quoted, {"role": "assistant", "usage": usage(70)}]}) == [70]


def test_the_nearest_model_time_and_tags_apply():
    steps = [{"usage": usage(1)}, {"model": "gpt-4o", "timestamp": "2026-09-07T00:00:00Z", "usage": usage(2)}]
    run = {"started_at": 1788696000, "session_id": "s1", "info": {"config": {"model": {"model_name": "gpt-5"}}}}
    calls, _ = read([run | {"steps": steps}])
    assert [(call.model, call.time // 10**6, call.session) for call in calls] == [
        ("gpt-5", 1788696000, "s1"),
        ("gpt-4o", 1788739200, "s1"),
    ]


def test_a_summary_counts_only_in_a_file_with_no_calls():
    summary = {"model_usage": {"gpt-5": usage(300), "gpt-4o": usage(50)}, "total_usage": usage(350, 20)}
    calls, _ = read([summary])
    assert [(call.model, call.kind) for call in calls] == [("gpt-5", "sum"), ("gpt-4o", "sum")]
    assert prompts([{"llm": {"usage": usage(300)}}, {"llm": {"usage": usage(50)}}, summary]) == [50, 300]


def test_a_running_total_on_every_line_is_not_added_up():
    assert prompts([{"state": {"cumulative_usage": usage(prompt)}} for prompt in (100, 250, 400)]) == [400]


def test_a_summary_of_more_than_the_calls_is_named():
    calls, reading = read([{"steps": [{"usage": usage(100)}], "total_usage": usage(900)}])
    assert (len(calls), "910 tokens, but the calls listed have only 110" in reasons(reading)) == (1, True)


def test_a_langchain_result_tells_one_call_three_times():
    counts = {"prompt_tokens": 80, "completion_tokens": 10}
    metadata = {"token_usage": counts, "model_name": "gpt-5", "id": "chatcmpl-A1b2", "service_tier": "flex"}
    message = {"id": "run-1", "usage_metadata": usage(80), "response_metadata": metadata}
    [call], _ = read([{"generations": [[{"message": {"kwargs": message}}]], "llm_output": {"token_usage": counts}}])
    assert (call.id, call.model, call.service_tier) == ("chatcmpl-A1b2", "gpt-5", "flex")


def test_a_history_that_each_line_repeats_counts_once(tmp_path):
    messages = [{"role": "assistant", "response": chat(number)} for number in range(4)]
    path = write_lines(tmp_path / "log", [{"state": {"messages": messages[:size]}} for size in range(1, 5)])
    assert costcore.read(path).totals["calls"] == 4


def test_a_stream_inside_a_record_is_one_call():
    chunks = [chat(1, output=size) | {"object": "chat.completion.chunk", "choices": [{}]} for size in (1, 2, 3)]
    as_text = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    for record in ({"http": {"chunks": chunks}}, {"http": {"body": as_text}}):
        assert [call.output for call in read([record])[0]] == [3]


@pytest.mark.parametrize(
    "line",
    [
        "2026-09-06 12:00:00,000 INFO [app.llm] response: {json}",
        "[2026-09-06T12:00:00Z] | DEBUG | {{worker-1}} | {json} took 3 ms",
        "2026/09/06 12:00:00\tINFO\tmodel=gpt-5.6-terra usage={usage}",
        "2026-09-06 12:00:00 INFO got {python}",
        "2026-09-06 12:00:00 INFO content='a' response_metadata={python} usage_metadata={usage}",
        "2026-09-06 12:00:00 INFO\n  pretty: {indented}",
        "2026-09-06 12:00:00 model=gpt-5.6-terra CompletionUsage(completion_tokens=100, prompt_tokens=1000, x=None)",
        '{{"time": "2026-09-06T12:00:00Z", "level": "info", "msg": {quoted}}}',
    ],
)
def test_an_application_s_log(line):
    record = chat(None)
    forms = {"json": json.dumps(record), "usage": json.dumps(record["usage"]), "python": repr(record)}
    entry = line.format(**forms, indented=json.dumps(record, indent=2), quoted=json.dumps(f"got {forms['json']}"))
    other = '{"msg": "ready"}' if line.startswith("{") else '2026-09-06 11:00:00 INFO ready {"port": 80}'
    calls, reading = read("\n".join([other, entry, other, entry, ""]))
    assert [(call.model, call.time, call.fresh_input) for call in calls] == [
        ("gpt-5.6-terra", 1788696000 * 10**6, 1000)
    ] * 2
    assert reading.problems == []


def test_a_log_whose_first_usage_comes_late_and_whose_last_is_cut_off():
    entry = f"12:00:01 INFO {json.dumps(chat(1))}\n"
    calls, reading = read("12:00:00 INFO waiting, nothing to do\n" * 3000 + entry + entry[:-30])
    assert (len(calls), [line for line, _ in reading.problems]) == (1, [3002])


@pytest.mark.parametrize(
    ("record", "said"),
    [
        ({"a": {"b": [{"c": "text"}]}}, "no token usage at any depth"),
        ({"custom_id": "r1", "body": {"messages": [{"role": "user"}]}}, "give the responses"),
        ({"resourceMetrics": [{"scopeMetrics": []}]}, "export the traces"),
    ],
)
def test_a_refusal_says_what_was_found_and_what_to_do(record, said):
    with pytest.raises(UnreadableFile, match=said):
        read([record])


@pytest.mark.parametrize(
    "report",
    [
        {"totals": {"calls": 2}, "daily": [{"date": "2026-09-06", "models": [usage(9) | {"modelName": "gpt-5"}]}]},
        {"files": {"a": {"model": "gpt-5", "tokens": {"fresh_input": 9, "output": 1}}}},
    ],
)
def test_a_report_of_totals_is_not_usage(report):
    with pytest.raises(UnreadableFile):
        read([report])


def test_a_run_with_only_its_total_counts_beside_runs_that_list_their_calls():
    listed = {"metrics": {"token_usages": [usage(10), usage(20)], "accumulated_token_usage": usage(30, 20)}}
    unlisted = [{"metrics": {"accumulated_token_usage": usage(prompt)}} for prompt in (500, 600)]
    assert prompts([listed, *unlisted]) == [10, 20, 500, 600]


def test_a_step_s_metrics_keep_the_provider_s_extra_counts():
    metrics = {"prompt_tokens": 900, "completion_tokens": 9, "cached_tokens": 500}
    steps = [{"step_id": 1, "metrics": metrics | {"extra": {"cache_creation_input_tokens": 300}}}]
    final = {"total_prompt_tokens": 900, "total_completion_tokens": 9, "total_steps": 1}
    [call], _ = read([{"agent": {"model_name": "gpt-5"}, "steps": steps, "final_metrics": final}])
    assert (call.model, call.fresh_input, call.cache_read, call.cache_write) == ("gpt-5", 100, 500, 300)


def test_a_nested_result_of_claude_is_read_by_model():
    main = {"inputTokens": 7, "outputTokens": 9, "cacheReadInputTokens": 500, "contextWindow": 200000, "note": "x"}
    by_model = {"claude-opus-5[1m]": main, "claude-haiku-4-5": {"inputTokens": 60, "outputTokens": 3}}
    calls, _ = read([{"task": "a", "agent_output": {"usage": usage(7, 9), "modelUsage": by_model}}])
    assert {call.model: call.fresh_input for call in calls} == {"claude-opus-5": 7, "claude-haiku-4-5": 60}


@pytest.mark.parametrize("count", [None, "n/a", -5])
def test_a_broken_usage_object_is_a_problem_and_the_others_count(count):
    calls, reading = read([{"model": "gpt-5", "steps": [{"usage": usage(count)}, {"usage": usage(9)}]}])
    assert (len(calls), len(reading.problems)) == (1, 1)


def test_a_mistake_in_json_is_placed():
    with pytest.raises(UnreadableFile, match=r"line [23], column \d+: not valid JSON; remove the comma"):
        read('{\n  "a": 1,\n}')


def test_a_run_in_a_list_that_sums_the_runs_below_it_is_not_a_call():
    def run(number, parent, prompt=None, output=10):
        return {"id": number, "parent_id": parent, "model": "gpt-5", "usage": prompt and usage(prompt, output)}

    tree = [run(1, None, 300, 20), run(2, 1), run(3, 2, 100), run(4, 1, 200)]
    chain = [run(5, None, 40), run(6, 5, 70)]
    assert prompts({"runs": tree + chain}) == [40, 70, 100, 200]


def test_a_line_that_calls_itself_a_summary_counts_only_without_its_calls():
    summary = {"event": "run_summary", "model": "gpt-5", "usage": usage(30)}
    assert (prompts([chat(1, 10), chat(2, 20), summary]), prompts([summary])) == ([10, 20], [30])


def test_the_turns_of_openai_s_agents_sdk_sum_its_generations():
    spans = [{"span_data": {"type": kind, "model": "gpt-5", "usage": usage(70)}} for kind in ("generation", "turn")]
    assert prompts(spans) == [70]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("is_flat", [False, True])
def test_a_long_log_that_ends_in_its_sum(tmp_path, monkeypatch, workspace, pack, is_flat):
    monkeypatch.setattr("costcore.readers.json.recognition.RECORDS_TO_RECOGNISE", 5)
    monkeypatch.setattr("costcore.readers.parallel.workers.JOB_BYTES", 1000)
    monkeypatch.setattr("costcore.ledger.storage.contents.RESUMED_FROM_BYTES", 0)
    records = [*map(chat, range(40)), {"usage": {"prompt_tokens": 40_000, "completion_tokens": 4000}}]
    if is_flat:
        records = [{"model": "gpt-5.6-terra", "input_tokens": 1000, "output_tokens": 100}] * 40
        records.append({"input_tokens": 40_000, "output_tokens": 4000})
    for count in (39, 41):
        (log := tmp_path / "log").write_bytes(pack(write_lines(log, records[:count]).read_bytes()))
        workspace.add(find_files([log]))
    for totals in (costcore.read(log).totals, costcore.open_workspace().totals):
        assert (totals["calls"], totals["fresh_input"]) == (40, 40_000)


def test_a_closing_sum_is_found_above_a_last_line_of_plain_text(tmp_path):
    log = write_lines(tmp_path / "log", [*map(chat, range(3)), {"usage": usage(3000, 300)}])
    log.write_text(log.read_text() + "Done\n")
    totals = costcore.read(log).totals
    assert (totals["calls"], totals["fresh_input"]) == (3, 3000)
