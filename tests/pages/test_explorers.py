import json

import pytest

from costcore.calls import Call
from tests.support import DATA, SEPTEMBER_6, open_page, shown

DAY = {"day": "2026-09-06"}
TABS = ["Compare", "Each turn", "Cheapest", "Compaction", "Break-even", "Hidden costs"]


def text_of(app):
    assert not app.exception and not app.error, [each.value for each in app.error]
    tables = (frame.value.to_csv() for frame in app.dataframe)
    return "\n".join([*(shown(each.value) for each in (*app.header, *app.caption, *app.markdown, *app.info)), *tables])


@pytest.mark.parametrize(
    ("tab", "choices", "figures"),
    [
        ("Compare", {}, ["$0.066036", "$0.274386", "$0.0882501", "$0.329251", "$0.119216", "$0.1212175"]),
        ("Compare", {}, ["4.2×", "68% less", "20% more", "57% less"]),
        ("Each turn", {}, ["write is on turn 6", "read is on turn 7", "2887.0,104783.0,4947.0,4096.0", "112617"]),
        ("Each turn", {"strategy": "Sliding window"}, ["813 tokens", "35032", "8442", "109730"]),
        ("Break-even", {}, ["twice costs 1.35× against 2×", "2.15× against 10×", "1 read repays it"]),
        ("Break-even", {"model": "claude-sonnet-4-6"}, ["A 1h write costs 2× and a read 0.1×, so 2 reads repay it"]),
        ("Hidden costs", {}, ["System prompt,7680.0,$0.01536,5.59", "5 times, uncached, costs $0.05799"]),
        ("Hidden costs", {"billed": "Cached 30m"}, ["$0.0024735"]),
    ],
)
def test_the_forty_turns_on_the_page(tab, choices, figures):
    query = {**DAY, "source": "Pasted", "tab": tab, **choices}
    text = text_of(open_page("conversation", query=query, pasted_conversation=(DATA / "forty-turns.json").read_text()))
    assert [figure for figure in figures if figure not in text] == []


def test_an_uploaded_file():
    app = open_page("conversation", query={**DAY, "source": "File"})
    assert "Upload a messages array" in text_of(app)
    app.file_uploader[0].upload("forty.json", (DATA / "forty-turns.json").read_bytes()).run()
    assert "$0.0882501" in text_of(app)


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"turns": "1", "system": "0", "question": "0", "reply": "0"}, "1 turn costs $0.000014"),
        ({"turns": "1000", "question": "1000"}, "outgrows the context window on turn 654"),  # 3,011 + 653 × 1,408
        ({"model": "gpt-5-pro"}, "caching saves nothing"),
        ({"model": "gpt-4o", "system": "50000", "tools": "50000", "retrieved": "50000"}, "window on turn 1"),
    ],
)
def test_every_tab_holds_at_the_extremes(choices, words):
    app = open_page("conversation", query={**DAY, **choices})
    for tab in TABS:
        app.session_state["tab"] = tab
        assert words in text_of(app.run())


def test_another_model_takes_its_own_lifetimes_and_an_unknown_one_is_named():
    app = open_page("conversation", query={**DAY, "ttl": "12h", "tab": "Each turn", "strategy": "Cached 30m"})
    assert "Cached 1h" in text_of(app.selectbox(key="model").set_value("claude-sonnet-4-6").run())
    app = open_page("conversation", query={"model": "no-such-model"})
    assert "No price book has a price for no-such-model" in shown(app.error[0].value)


def test_the_answer_names_a_longer_lifetime_where_only_that_one_pays():
    assert "caching it for 12h costs" in text_of(open_page("conversation", query={**DAY, "pause": "45 min"}))


def test_with_no_log_the_tabs_that_need_one_say_so():
    assert "needs a log" in text_of(open_page("tier_cliffs", query={"view": "In your log"}))
    assert "needs a log" in text_of(open_page("conversation", query={"source": "Logged session"}))


def test_a_log_shows_its_crossings_and_its_sessions(workspace):
    calls = [
        Call(f"call-{size}", (SEPTEMBER_6 + size // 1000) * 10**6, "gpt-5.6-terra", size, session="s")
        for size in (100_000, 280_000)
    ]
    workspace.add_calls("Two calls", calls)
    crossings = text_of(open_page("tier_cliffs", query={"view": "In your log"}))
    assert "1 call crossed a threshold and paid $0.56 extra; 1 crossed by 10% or less." in crossings
    assert "2 turns costs $1.32" in text_of(open_page("conversation", query={**DAY, "source": "Logged session"}))


def test_moving_the_timestamp_to_the_question_restores_the_prefix():
    app = open_page("prefix_lab", query=DAY)
    assert "more than with no caching" in text_of(app)
    assert "The prefix holds" in text_of(app.radio(key="place").set_value("With the question").run())


def test_two_requests_start_with_an_example_and_keep_pasted_text_as_text():
    app = open_page("prefix_lab", query={**DAY, "lab": "Compare two requests"})
    assert "first differ in messages[0], with what looks like a date or time" in text_of(app)
    assert "Paste the other request" in text_of(app.text_area[0].set_value("<img src=x> one").run())
    app.text_area[1].set_value("<img src=x> two").run()
    assert all("&lt;img src=x&gt;" in each.proto.body for each in app.get("html")) and app.get("html")


def test_the_inspector_shows_the_worked_call():
    text = text_of(open_page("call_inspector", query=DAY))
    assert all(figure in text for figure in ("$0.0064914", "$0.0009674", "$0.0161654", "$0.005524", "$0.0028914"))
    assert "claude-sonnet-4-6,$0.0084111" in text_of(
        open_page("call_inspector", query={**DAY, "inspect": "On other models"})
    )


def test_the_inspector_compares_a_pasted_call_with_a_typed_one():
    usage = json.dumps({"input_tokens": 110, "cache_read_input_tokens": 4837, "output_tokens": 442})
    text = text_of(open_page("call_inspector", query={**DAY, "inspect": "Two calls"}, pasted_usage_A=usage))
    assert "Call B costs $0.0111 more, and cache write adds $0.0121" in text and "Read as Anthropic usage" in text


@pytest.mark.parametrize("tab", ["This call", "On other models", "Two calls"])
def test_a_call_of_no_tokens_is_shown(tab):
    zeros = {f"a_{bucket}": "0" for bucket in ("fresh_input", "cache_read", "output", "reasoning")}
    assert "cost" in text_of(open_page("call_inspector", query={**zeros, "inspect": tab}))
