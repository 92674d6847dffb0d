from collections import Counter
from copy import deepcopy
from datetime import date
from decimal import Decimal
from random import Random

import pytest

from costcore.analysis.profile.breaks import broken_blocks
from costcore.analysis.profile.parts import LABELS, most_expensive_pieces, profile, repeats
from costcore.analysis.profile.savings import removed_tokens
from costcore.analysis.spend.totals import breakdown
from costcore.calls import BUCKETS, Call, Piece
from costcore.load import Request, open_costs
from costcore.query.costs import costs_of_calls
from costcore.readers.pieces.requests import request_pieces
from tests.analysis.profile.made_up import MODEL, Session, amounts, bash, busy_session, costs_of, read, text
from tests.support import DATA, SEPTEMBER_6, shared

TIME = SEPTEMBER_6 * 10**6


def assert_adds_up(costs, *dimensions):
    rows = profile(costs, [*dimensions, *LABELS])
    assert all(row["tokens"] >= 0 and row["cost_usd"] >= 0 for row in rows)
    for total in breakdown(costs, dimensions):
        own = [row for row in rows if all(row[name] == total[name] for name in dimensions)]
        assert sum(row["cost_usd"] for row in own) == total["cost_usd"]
        assert sum(row["tokens"] for row in own) == sum(total[bucket] for bucket in BUCKETS)


def test_a_large_ledger_is_profiled_in_slices_and_says_how_far_it_is(monkeypatch):
    monkeypatch.setattr("costcore.query.priced_ledger.ROWS_A_SLICE", 4)
    calls = [Call(str(n), TIME + n, MODEL, 1000 * (1 + n % 2), session=str(n // 2)) for n in range(12)]
    steps = []
    assert_adds_up(costs_of_calls(calls).reporting(lambda *step: steps.append(step)))
    assert steps == [(0, 3), (1, 3), (2, 3)] * 2  # first the places of the calls, then their pieces


def test_each_piece_is_charged_for_every_call_that_carried_it(tmp_path):
    session = busy_session()
    costs = costs_of(tmp_path, session)
    assert amounts(profile(costs, ["part", "tool"]), "part", "tool") == session.by(0, 1)
    assert amounts(profile(costs, ["part", "day"]), "part", "day") == session.by(0, 2)
    second_day = {key[:1]: amount for key, amount in session.by(0, 2).items() if key[1] == date(2026, 9, 7)}
    assert amounts(profile(costs.filtered(since=date(2026, 9, 7))), "part") == second_day

    # Written twice, as the cache expired, and read once: 8,000 x (1.25 + 1.25 + 0.1) per million.
    piece = next(piece for piece in most_expensive_pieces(costs) if piece["file"] == "src/b.py")
    assert (piece["size"], piece["calls"], piece["cost_usd"]) == (8000, 3, Decimal("0.0208"))
    assert {row["command"] for row in profile(costs, ["command"])} == {None, "git", "pytest"}


def test_a_subagent_has_its_own_opening(tmp_path):
    main, helper = busy_session(), Session(opening=3000, subagent="a1").call(50, read("c.py", 400)).call(20)
    rows = profile(costs_of(tmp_path, main, helper), ["subagent", "part"])
    expected = {(each.subagent, *part): cost for each in (main, helper) for part, cost in each.by(0).items()}
    assert amounts(rows, "subagent", "part") == expected


@pytest.mark.parametrize("name", ["a-earlier-name", "s1", "z-later-name"])
def test_a_resumed_session_counts_once_and_keeps_its_parts(tmp_path, name):
    first = Session().call(100, read("a.py", 3000)).call(200, bash("ls", 800)).call(50)
    resumed = deepcopy(first)
    resumed.name, resumed.lines = name, [line | {"sessionId": name} for line in resumed.lines]
    resumed.pause(600).user(40).call(70, read("b.py", 500)).call(30)
    rows = profile(costs_of(tmp_path, first, resumed, first), ["part", "tool"])
    assert amounts(rows, "part", "tool") == resumed.by(0, 1)


def test_a_file_may_hold_a_session_resumed_under_a_new_id_and_another_session(tmp_path):
    resumed, other = Session().call(100, read("a.py", 3000)).call(50), busy_session("other")
    before, resumed.name = len(resumed.lines), "s2"
    resumed.user(40).call(70).call(30).lines[before]["parentUuid"] = "the last line of s1"
    rows = profile(costs_of(tmp_path, resumed.lines + other.lines), ["part", "tool"])
    assert amounts(rows, "part", "tool") == Counter(resumed.by(0, 1)) + Counter(other.by(0, 1))


def test_counts_alone_give_opening_history_and_new_input():
    sizes = [(0, 1000), (1000, 500), (1500, 200)]
    calls = [Call(None, TIME + n, MODEL, 0, read, new, session="s") for n, (read, new) in enumerate(sizes)]
    assert amounts(profile(costs_of_calls(calls)), "part") == {
        ("opening",): Decimal("0.00145"),  # 1,000 x (1.25 + 0.1 + 0.1)
        ("history",): Decimal("0.00005"),  # 500 x 0.1
        ("new_input",): Decimal("0.000875"),  # 700 x 1.25
    }


def test_growth_that_a_short_message_cannot_explain_is_not_put_on_it(tmp_path):
    session = Session().call(10).user(5)
    session.stack.append(("unexplained", None, 9000))
    tokens = {row["part"]: row["tokens"] for row in profile(costs_of(tmp_path, session.call(10)))}
    assert tokens["user"] < 300 and tokens["user"] + tokens["unexplained"] == 9005


def request_call(number, system, *documents):
    blocks = [{"type": "text", "text": block} for block in (*documents, text(100, "q"))]
    pieces = request_pieces({"system": system, "messages": [{"role": "user", "content": blocks}]})
    return Call(
        str(number), TIME + number, MODEL, sum(piece.length for piece in pieces) // 4, session="s", pieces=pieces
    )


def test_requests_show_documents_repeats_and_the_block_that_changed():
    one, other = text(1000, "d"), text(1000, "e")
    calls = [
        request_call(1, text(500), one, one),
        request_call(2, text(500), other),
        request_call(3, text(500, "t"), other),
    ]
    costs = costs_of_calls(calls)
    assert amounts(profile(costs, ["kind"]), "kind") == {  # $1 a million
        ("system",): Decimal("0.0015"),
        ("document",): Decimal("0.004"),
        ("question",): Decimal("0.0003"),
    }
    assert repeats(costs) == [{"is_whole": True, "pieces": 1, "cost_usd": Decimal("0.001")}]
    blocks = costs.rows(f"SELECT id, block FROM calls JOIN {broken_blocks(costs)} USING (entry) ORDER BY id")
    assert blocks == [{"id": "2", "block": "a document"}, {"id": "3", "block": "the system prompt"}]


def test_tokens_that_a_change_would_remove(tmp_path):
    session = Session().call(10, read("a.py", 3000)).call(10, read("a.py", 3000)).call(10).call(10)
    costs = costs_of(tmp_path, session.compact(100).call(10, read("a.py", 3000)).call(10))

    def removed(*change):
        rows = costs.rows(f"FROM calls JOIN {removed_tokens(costs, *change)} USING (entry) ORDER BY time")
        return [(row["carried"], row["added"]) for row in rows]

    assert removed("cap_tool_output", 1000) == [(0, 2000), (2000, 2000), (4000, 0), (0, 2000)]
    assert removed("no_rereads") == [(0, 3000), (3000, 0)]  # the read after the compaction was needed


def test_no_path_shows_under_pseudonyms(tmp_path):
    costs = costs_of(tmp_path, busy_session(), pseudonyms=True)
    assert "src/" not in str([profile(costs, LABELS), most_expensive_pieces(costs)])
    assert_adds_up(costs)


def random_calls(random, session):
    """Prompts that grow, shrink and miss at random, with pieces that need not fit them."""
    prompt, shape = random.randrange(1, 50_000), random.choice(["agent", "agent", "requests", "counts", "mixed"])
    for number in range(random.randrange(1, 25)):
        prompt = max(prompt + random.choice([0, 1, 900, 7000, 90_000, -5, -3000, -80_000]), 0)
        read = random.choice([0, prompt, random.randint(0, prompt)])
        write = random.choice([0, prompt - read, random.randint(0, prompt - read)])
        model = random.choice([MODEL, "claude-sonnet-4-5", "gpt-5.6-terra", "no-such-model"])
        call = Call(None, TIME + number * 10**10, model, prompt - read - write, read, write, random.randrange(500))
        call.session, call.write_1h, call.web_searches = session, random.randint(0, write), random.randrange(2)
        call.subagent, call.step = random.choice([None, None, "a"]), int(random.random() < 0.05)
        call.kind = "sum" if random.random() < 0.05 else "call"
        own = random.choice(["agent", "requests", "counts"]) if shape == "mixed" else shape
        if own != "counts":
            call.pieces = [Piece("request")] if own == "requests" else []
            for _ in range(random.randrange(5)):
                part = random.choice(["opening", "user", "assistant", "tool_result", "tool_result", "summary"])
                size = {
                    "length": random.choice([0, 7, 3000, 10**6]),
                    "tokens": random.choice([None, None, 0, 40, 10**5]),
                }
                call.pieces.append(Piece(part, random.choice([None, None, "earlier", "system"]), **size))
        yield call


def test_the_parts_of_any_calls_add_up_under_any_filter():
    random = Random(15)
    costs = costs_of_calls(call for n in range(300) for call in random_calls(random, f"s{n}" if n % 20 else None))
    assert_adds_up(costs, "session")
    assert_adds_up(costs.filtered(since=date(2026, 9, 7)).narrowed("model", MODEL, "gpt-5.6-terra"), "day", "session")


@pytest.mark.parametrize("folder", ["samples", "more-samples", None])
def test_the_parts_of_every_sample_add_up(folder):
    assert_adds_up(open_costs(Request((shared(folder) if folder else DATA,)), with_pieces=True), "source")


def test_little_of_a_real_transcript_is_unexplained():
    costs = open_costs(Request(tuple(shared("transcripts").glob("*.gz"))), with_pieces=True)
    assert_adds_up(costs, "source")
    parts = amounts(profile(costs, ["source", "part"]), "source", "part")
    for total in breakdown(costs, ["source"]):
        assert parts.get((total["source"], "unexplained"), 0) < total["cost_usd"] / 100
        assert parts[total["source"], "tool_result"] > total["cost_usd"] / 10


def test_a_workspace_follows_a_log_that_grows(tmp_path):
    session, other = Session().call(100, read("a.py", 3000)), busy_session("other")
    for grow in (lambda: session, lambda: session.call(50).user(20).call(5), lambda: session.compact(90).call(7)):
        costs = costs_of(tmp_path, grow(), other, workspace=tmp_path / "workspace")
        rows = profile(costs.narrowed("session", "s1"), ["part", "tool"])
        assert amounts(rows, "part", "tool") == session.by(0, 1)
        assert_adds_up(costs)


def test_history_from_before_the_log_is_not_the_opening(tmp_path):
    session = Session()
    session.stack.append(("history", None, 90_000))
    session.call(100).call(50).compact(1500).user(30).call(60).call(90)
    costs = costs_of(tmp_path, session)
    assert amounts(profile(costs), "part") == pytest.approx(session.by(0), rel=Decimal("0.03"), abs=Decimal("0.0003"))
    assert_adds_up(costs)
