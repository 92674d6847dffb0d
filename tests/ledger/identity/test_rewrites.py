"""What importing a file again does."""

import gzip
import json
from decimal import Decimal
from zipfile import ZipFile

import pytest

import costcore
from costcore.ledger.storage import contents, known_files
from costcore.readers.sources.files import find_files, upload
from tests.ledger.logs import HEADER, add, at, similar, stored_rows, table, totals, varied, write
from tests.readers import writers
from tests.readers.writers import Use
from tests.support import chat, run, run_json, write_lines


def by(workspace, dimension):
    frame = costcore.open_workspace(workspace.folder).by(dimension).fillna("")
    return dict(zip(frame[dimension], frame["calls"], strict=True))


@pytest.fixture(params=["path", "upload"])
def bring(request, workspace):
    """Import a file from its path, or as an upload of the same name."""
    if request.param == "path":
        return lambda path: add(workspace, path)
    return lambda path: workspace.add([upload(path.name, path.read_bytes())])


every_kind_of_time = pytest.mark.parametrize(
    "time", [at, lambda _: "2026-09-06", lambda _: ""], ids=["seconds", "dates", "undated"]
)


@every_kind_of_time
def test_a_column_of_teams_can_be_added_and_corrected(workspace, bring, tmp_path, time):
    rows = [[time(n), "gpt-5", 100 + n, 10] for n in range(5)]
    bring(table(tmp_path / "log", rows))
    bring(table(tmp_path / "log", ([*row, "Serach"] for row in rows), f"{HEADER},team"))
    assert by(workspace, "team") == {"Serach": 5}
    bring(table(tmp_path / "log", ([*row, "Search"] for row in rows), f"{HEADER},team"))
    assert by(workspace, "team") == {"Search": 5}


@every_kind_of_time
def test_a_corrected_file_replaces_its_rows(workspace, bring, tmp_path, time):
    rows = [[time(n), "gpt-5", 100 + n, 10] for n in range(5)]
    bring(table(tmp_path / "log", rows))
    for corrected in (0, 2, 4):
        rows[corrected][2] = 50 + corrected
        imported = bring(table(tmp_path / "log", rows))
        assert (imported.added, imported.merged, imported.replaced) == (0, 0, 1)
    assert totals(workspace)["fresh_input"] == 50 + 101 + 52 + 103 + 54


def test_a_corrected_response_replaces_the_larger_one(workspace, bring, tmp_path):
    bring(write_lines(tmp_path / "log", [chat(1, 9_000_000)]))
    bring(write_lines(tmp_path / "log", [chat(1, 9000)]))
    assert totals(workspace)["fresh_input"] == 9000


def test_a_column_of_models_can_be_added_later(workspace, tmp_path):
    add(workspace, table(tmp_path / "log", [[100 + n, 5] for n in range(4)], "input_tokens,output_tokens"))
    add(
        workspace,
        table(tmp_path / "log", [["gpt-5", 100 + n, 5] for n in range(4)], "model,input_tokens,output_tokens"),
    )
    assert by(workspace, "model") == {"gpt-5": 4}


def test_a_bill_replaces_its_own_dates(workspace, bring, tmp_path):
    bring(table(tmp_path / "invoice", [["2026-08-31", 7], ["2026-09-30", 1000]], "date,amount"))
    bring(table(tmp_path / "invoice", [["2026-09-30", 100]], "date,amount"))
    assert totals(workspace)["billed_usd"] == 107


@pytest.mark.parametrize("resumed_from", [0, 2**30], ids=["resumed", "read whole"])
@pytest.mark.parametrize("cut", [1, 3, 12])
def test_a_half_written_row_counts_once(workspace, tmp_path, monkeypatch, resumed_from, cut):
    monkeypatch.setattr(contents, "RESUMED_FROM_BYTES", resumed_from)
    whole = table(tmp_path / "log", [*varied(9), [at(999), "gpt-5", 500, 1234]]).read_bytes()
    add(workspace, write(tmp_path / "log", whole[:-cut]))
    add(workspace, write(tmp_path / "log", whole))
    usage = costcore.open_workspace()
    assert usage.totals == costcore.read(tmp_path / "log").totals
    assert (usage.totals["calls"], usage.problems, workspace.manifest().sources[0].reading.rows) == (10, [], 10)


@pytest.mark.parametrize("writer", [writers.responses, writers.table_without_ids, writers.litellm])
def test_a_large_file_that_grew_is_read_from_where_it_ended(workspace, tmp_path, monkeypatch, writer):
    monkeypatch.setattr(contents, "RESUMED_FROM_BYTES", 0)
    uses, sizes = [Use(n, 1000 + n, 200, 30, 4) for n in range(42)], []
    add(workspace, writers.write(tmp_path / "log", writer, uses[:40]))
    workspace.add(find_files([writers.write(tmp_path / "log", writer, uses)]), lambda _, size: sizes.append(size))
    assert sizes == [len(writer(uses[40]) + writer(uses[41]))]
    assert totals(workspace) == costcore.read(tmp_path / "log").totals


def test_an_undated_log_that_rolls_keeps_its_first_calls_and_their_dates(workspace, tmp_path):
    rows = [["", "gpt-5", size, 1] for size in (5, 6, 5, 7, 8, 9, 5, 10, 11, 12, 13, 5)]
    add(workspace, table(tmp_path / "log", rows[:10]))
    first = costcore.open_workspace().calls()["time"].max()
    add(workspace, table(tmp_path / "log", rows[1:11]))
    assert totals(workspace)["calls"] == 11
    add(workspace, table(tmp_path / "log", rows[2:]))
    assert (totals(workspace)["calls"], totals(workspace)["fresh_input"]) == (12, 96)
    assert (costcore.open_workspace().calls()["time"] == first).sum() == 10
    add(workspace, table(tmp_path / "log", rows))
    assert totals(workspace)["calls"] == 12


def test_a_row_deleted_from_the_middle_is_gone(workspace, tmp_path):
    rows = varied(10)
    add(workspace, table(tmp_path / "log", rows))
    add(workspace, table(tmp_path / "log", rows[2:5] + rows[6:]))
    assert totals(workspace)["calls"] == 9


def test_an_overwritten_file_keeps_its_history_through_a_remapping(workspace, tmp_path):
    for day in range(3):
        add(workspace, table(tmp_path / "today.csv", ([*row, "ada"] for row in varied(5, day * 1440)), f"{HEADER},Who"))
    add(workspace, tmp_path / "today.csv", mapping=["user=Who"])
    assert by(workspace, "user") == {"": 10, "ada": 5}


def test_a_file_overwritten_with_similar_calls_of_the_same_day_keeps_both(workspace, tmp_path):
    for seed in (1, 2):
        add(workspace, table(tmp_path / "today.csv", similar(2000, seed, lambda _: "2026-09-06", 300)))
    assert totals(workspace)["calls"] == 4000


def test_each_file_keeps_its_own_mapping(workspace, tmp_path):
    for name, model, first in (("alice", "gpt-5", 0), ("bob", "gpt-5-mini", 50)):
        rows = [[row[0], *row[2:]] for row in varied(3, first)]
        add(workspace, table(tmp_path / name, rows, "timestamp,input_tokens,output_tokens"), mapping=[f"model={model}"])
    assert add(workspace, tmp_path).unchanged == 2
    write(tmp_path / "alice", (tmp_path / "alice").read_text() + f"{at(9999)},5,5\n")
    add(workspace, tmp_path)
    assert by(workspace, "model") == {"gpt-5": 4, "gpt-5-mini": 3}


@pytest.mark.parametrize("packed", [False, True])
def test_rotated_logs_are_stored_once(workspace, tmp_path, packed):
    days = 6
    for day in range(days):
        for number in reversed(range(day)):
            old = tmp_path / ("app.log" if number == 0 else f"app.log.{number}")
            content = old.read_bytes()
            write(tmp_path / f"app.log.{number + 1}", gzip.compress(content) if packed and not number else content)
        table(tmp_path / "app.log", varied(100, day * 1440))
        add(workspace, tmp_path)
    add(workspace, table(tmp_path / "other", varied(1, 99_999)))  # it takes the place of what the undo keeps
    assert totals(workspace)["calls"] == days * 100 + 1
    assert stored_rows(workspace) - len(workspace.manifest().dropped) == days * 100 + 1


def test_what_an_agent_deletes_from_its_log_was_still_paid_for(workspace, tmp_path):
    uses = [Use(n, 1000 + n, 0, 30, 0) for n in range(6)]
    add(workspace, writers.write(tmp_path / "chat", writers.gemini_cli, uses[:5]))
    add(workspace, writers.write(tmp_path / "chat", writers.gemini_cli, uses[:3] + uses[5:]))
    assert totals(workspace)["calls"] == 6


def test_a_file_that_can_no_longer_be_read_keeps_its_calls(workspace, tmp_path):
    add(workspace, table(tmp_path / "log", varied(3)))
    add(workspace, write(tmp_path / "log", ""))
    assert (totals(workspace)["calls"], len(costcore.open_workspace().problems)) == (3, 1)
    add(workspace, table(tmp_path / "log", varied(4)))
    assert (totals(workspace)["calls"], costcore.open_workspace().problems) == (4, [])


def test_a_newer_reader_reads_stored_files_again(workspace, tmp_path, monkeypatch):
    with monkeypatch.context() as older:
        for module in (known_files, costcore.ledger.storage.importing):
            older.setattr(module, "reader_version", lambda: "older")
        spoil = costcore.readers.fields.private_text.TextRule.apply

        def misread(rule, calls):
            calls["output"] = [3 * tokens for tokens in calls["output"]]
            spoil(rule, calls)

        older.setattr("costcore.readers.fields.private_text.TextRule.apply", misread)
        add(workspace, *(write_lines(tmp_path / n, [chat(None, len(n), created=None)] * 2) for n in ("a", "gone")))
    (tmp_path / "gone").unlink()
    assert (totals(workspace)["calls"], totals(workspace)["output"]) == (4, 2 * 100 + 2 * 300)


def test_copies_that_a_reader_merges_are_in_the_count_of_the_import(workspace, tmp_path):
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {"id": "msg_01AbCdEfGh23456789", "model": "claude-sonnet-4-5", "usage": usage}
    line = {"type": "assistant", "sessionId": "s", "timestamp": "2026-09-06T10:00:00Z", "message": message}
    path = write_lines(tmp_path / "session.jsonl", [line] * 3)
    for options in ((), ("--workspace", workspace.folder)):
        assert run_json("report", path, *options)["import"] == {"added": 1, "merged": 2, "replaced": 0}
    write_lines(path, [line] * 4)
    assert run_json("report", path, *options)["import"] == {"added": 0, "merged": 1, "replaced": 0}


def test_report_says_what_the_import_did(workspace, tmp_path):
    write_lines(tmp_path / "a", map(chat, range(3)))
    assert "added 3 rows, merged 0" in run("report", tmp_path, "--workspace", workspace.folder).stderr
    write_lines(tmp_path / "b", map(chat, range(1, 5)))
    report = run_json("report", tmp_path, "--workspace", workspace.folder)
    assert report["import"] == {"added": 2, "merged": 2, "replaced": 0}
    assert run_json("report", tmp_path)["import"] == {"added": 5, "merged": 2, "replaced": 0}
    assert Decimal(report["totals"]["cost_usd"]) == 5 * Decimal("0.0032")
    assert json.loads((workspace.folder / "costcore.json").read_text())["format"] == 2


@pytest.mark.parametrize("is_uploaded_first", [False, True])
def test_an_upload_and_a_path_of_one_name_correct_each_other(workspace, tmp_path, is_uploaded_first):
    for size, is_upload in ((9_000_000, is_uploaded_first), (9000, not is_uploaded_first)):
        path = table(tmp_path / "usage.csv", [*varied(3), [at(600), "gpt-5", size, 10]])
        workspace.add([upload(path.name, path.read_bytes())] if is_upload else find_files([path]))
    assert totals(workspace)["fresh_input"] == 1000 + 1001 + 1002 + 9000


def test_a_corrected_archive_may_name_its_file_anew(workspace, tmp_path):
    for size in (9_000_000, 9000):
        with ZipFile(tmp_path / "export.zip", "w") as archive:
            archive.write(table(tmp_path / "rows", [*varied(3), [at(600), "gpt-5", size, 10]]), f"export-{size}.csv")
        add(workspace, tmp_path / "export.zip")
    assert totals(workspace)["fresh_input"] == 1000 + 1001 + 1002 + 9000
