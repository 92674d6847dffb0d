import json
import os
import subprocess
import sys
from decimal import Decimal

import pytest

import costcore
from costcore.calls import Call, Piece
from costcore.errors import CostcoreError
from costcore.ledger.saving import saved_ledger
from costcore.ledger.workspace import Workspace
from costcore.readers.sources.files import find_files, upload
from tests.support import DATA, SEPTEMBER_6, chat, write_lines

EACH = Decimal("0.0032")


def add(workspace, path, numbers):
    return workspace.add(find_files([write_lines(path, map(chat, numbers))]))


def calls(workspace):
    total = costcore.open_workspace(workspace.folder).totals
    assert total["cost_usd"] == total["calls"] * EACH
    return total["calls"]


def test_overlapping_imports_count_once_and_outlive_their_files(workspace, tmp_path):
    add(workspace, tmp_path / "august", range(10))
    add(workspace, tmp_path / "september", range(5, 20))
    assert workspace.add(find_files([tmp_path])).unchanged == 2
    add(workspace, tmp_path / "august", [50])  # rotated
    (tmp_path / "september").unlink()
    assert calls(workspace) == 21


def test_rows_with_no_id_are_distinct_in_a_file_and_a_longer_copy_adds_the_rest(workspace, tmp_path):
    add(workspace, tmp_path / "log", [None] * 3)
    assert calls(workspace) == 3
    add(workspace, tmp_path / "copy", [None] * 5)
    add(workspace, tmp_path / "log", [None] * 6)
    assert calls(workspace) == 6


def test_undated_rows_of_two_different_files_stay_apart(workspace, tmp_path):
    for name, first in (("a", 10), ("b", 20)):
        write_lines(tmp_path / name, [chat(None, prompt=first, created=None), chat(None, created=None)])
    workspace.add(find_files([tmp_path]))
    total = costcore.open_workspace(workspace.folder).totals
    assert (total["calls"], total["undated_calls"]) == (4, 4)


def test_removing_a_source_keeps_what_another_holds(workspace, tmp_path):
    first = add(workspace, tmp_path / "a", range(10)).sources[0]
    add(workspace, tmp_path / "b", range(8, 12))
    workspace.remove([first.number])
    assert calls(workspace) == 4
    workspace.clear()
    assert not list(workspace.folder.rglob("*.parquet"))
    with pytest.raises(CostcoreError, match="is empty"):
        calls(workspace)


def test_many_small_imports_are_merged_into_few_parts(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr("costcore.ledger.storage.change._MAX_SMALL_PARTS", 6)
    for number in range(9):
        add(workspace, tmp_path / str(number), [number, number + 1])
    assert calls(workspace) == 10
    assert len(workspace.manifest().parts) < 5


def test_a_downloaded_ledger_uploads_again_and_merges_with_its_sources(workspace, tmp_path):
    workspace.add(find_files([DATA / "cases" / "03_claude_code_replayed_history.jsonl"]))
    add(workspace, tmp_path / "log", [None, None, 1])
    other = Workspace(tmp_path / "other [1]")
    other.add([upload("ledger", saved_ledger(workspace.ledger()))])
    add(other, tmp_path / "log", [None, None, 1])
    assert costcore.open_workspace(other.folder).totals["cost_usd"] == Decimal("0.076385") + 3 * EACH


def test_no_prompt_text_is_stored(workspace, tmp_path):
    words = "confidential words"
    record = chat(
        choices=[{"message": {"content": words}}], request={"messages": words}, metadata={"user_prompt": words}
    )
    workspace.add(find_files([write_lines(tmp_path / "log", [record, {"prompt": words}])]))
    assert words not in costcore.open_workspace(workspace.folder).calls().to_csv()
    assert words not in (workspace.folder / "costcore.json").read_text()


def test_a_kill_before_the_manifest_is_replaced_changes_nothing(workspace, tmp_path):
    add(workspace, tmp_path / "a", range(3))
    write_lines(tmp_path / "b", map(chat, range(3, 9)))
    dying = (
        "import os, pathlib, sys; from costcore.cli import main; pathlib.Path.replace = lambda *_: os._exit(9); "
        "main(['report', sys.argv[1], '--workspace', sys.argv[2]])"
    )
    assert subprocess.run([sys.executable, "-c", dying, tmp_path / "b", workspace.folder]).returncode == 9
    assert calls(workspace) == 3
    workspace.add(find_files([tmp_path / "b"]))
    assert calls(workspace) == 9


def test_commands_that_import_at_once_lose_nothing(workspace, tmp_path):
    paths = [write_lines(tmp_path / str(start), map(chat, range(start, start + 20))) for start in (0, 10, 20)]
    command = [sys.executable, "-m", "costcore", "report", "--workspace", workspace.folder]
    running = [subprocess.Popen([*command, path], stdout=subprocess.DEVNULL) for path in paths]
    assert [process.wait() for process in running] == [0, 0, 0]
    assert calls(workspace) == 40


def test_a_newer_format_is_refused_and_left_alone(workspace, tmp_path):
    workspace.folder.mkdir(parents=True)
    (workspace.folder / "costcore.json").write_text(json.dumps({"format": 99, "parts": {}}))
    with pytest.raises(CostcoreError, match="newer costcore"):
        add(workspace, tmp_path / "a", [1])
    assert os.listdir(workspace.folder) == ["costcore.json"]  # noqa: PTH208


def test_a_folder_is_read_through_links_once_and_without_a_workspace_inside_it(tmp_path):
    logs, elsewhere = tmp_path / "logs", tmp_path / "elsewhere"
    logs.mkdir(), elsewhere.mkdir()
    write_lines(elsewhere / "log", [chat()])
    (logs / "linked").symlink_to(elsewhere)
    (elsewhere / "back").symlink_to(logs)
    inside = Workspace(logs / "workspace")
    for _ in range(2):
        inside.add(find_files([logs]))
    assert (calls(inside), len(inside.manifest().sources)) == (1, 1)


def test_a_saved_ledger_with_an_empty_piece_opens(workspace, tmp_path):
    workspace.add_calls("made", [Call("c", SEPTEMBER_6 * 10**6, "gpt-5", output=7, pieces=[Piece("user")])])
    (tmp_path / "saved.parquet").write_bytes(saved_ledger(workspace.ledger()))
    assert costcore.read(tmp_path / "saved.parquet").totals["output"] == 7
