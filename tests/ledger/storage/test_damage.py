"""Damage is found and has a way out, and a disk that cannot be written to gives a plain error."""

import errno
import os
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

import costcore
from costcore.errors import CostcoreError
from costcore.ledger.scratch import Scratch
from costcore.ledger.workspace import Workspace
from tests.ledger.logs import add, table, totals, varied
from tests.support import chat, open_page, write_lines


@pytest.fixture
def parts(workspace, tmp_path):
    """Five calls in the first part and three in the second, of which one is a copy."""
    add(workspace, table(tmp_path / "logs" / "a.csv", varied(5)))
    add(workspace, table(tmp_path / "logs" / "b.csv", varied(3, first=4)))
    return [workspace.folder / "parts" / part.name for part in workspace.manifest().parts]


def flip(path, place):
    content = bytearray(path.read_bytes())
    content[place % len(content)] ^= 4
    path.write_bytes(content)


def test_any_flipped_bit_is_found(workspace, parts):
    for place in Random(1).sample(range(10**6), 6):
        flip(parts[0], place)
        assert [source.is_damaged for source in workspace.ledger().sources] == [True, False]
        flip(parts[0], place)


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: os.truncate(path, 100), lambda path: flip(path, 50)])
def test_the_rest_stays_usable_and_an_import_repairs_it(workspace, parts, tmp_path, harm):
    harm(parts[0])
    usage = costcore.open_workspace()
    assert usage.totals["calls"] == 3
    assert [Path(problem.file).name for problem in usage.problems if "damaged" in problem.reason] == ["a.csv"]
    add(workspace, tmp_path / "logs")
    assert (totals(workspace)["calls"], costcore.open_workspace().problems) == (7, [])


def test_the_pages_say_what_is_damaged(workspace, parts):
    parts[0].unlink()
    assert "damaged" in open_page("overview").error[0].value
    assert list(open_page("data").dataframe[0].value["state"].dropna()) == ["Damaged: import it again"]


def test_a_damaged_list_of_copies_is_worked_out_again(workspace, parts, tmp_path):
    flip(workspace.folder / "parts" / workspace.manifest().copies.name, 20)
    assert (totals(workspace)["calls"], costcore.open_workspace().problems) == (7, [])
    add(workspace, table(tmp_path / "c.csv", varied(1, first=50)))
    assert totals(workspace)["calls"] == 8


@pytest.mark.parametrize("lost", [["costcore.json"], ["costcore.json", "parts/manifest-copy.json"]])
def test_a_lost_manifest_is_rebuilt_from_the_parts(workspace, parts, tmp_path, lost):
    for name in lost:
        (workspace.folder / name).unlink()
    add(workspace, table(tmp_path / "c.csv", varied(1, first=50)))
    assert totals(workspace)["calls"] == 8
    add(workspace, tmp_path / "logs")
    assert totals(workspace)["calls"] == 8


def test_a_file_that_no_manifest_names_is_never_deleted(workspace, parts, tmp_path):
    (stranger := workspace.folder / "parts" / "costcore-0123.parquet").write_bytes(parts[0].read_bytes())
    workspace.remove([0])
    add(workspace, table(tmp_path / "c.csv", varied(1, first=50)))
    assert stranger.exists()


def test_an_open_usage_outlives_a_removal(workspace, parts):
    usage = costcore.open_workspace()
    workspace.remove([0])
    workspace.clear()
    assert (usage.totals["calls"], len(usage.by("source")), len(usage.calls())) == (7, 2, 7)


@pytest.mark.parametrize("stored", [False, True])
def test_a_full_temporary_folder_is_an_error_and_never_a_smaller_total(tmp_path, stored):
    import resource

    write_lines(tmp_path / "a", map(chat, range(5000)))
    write_lines(tmp_path / "b", [chat(9999)])
    done = subprocess.run(
        [sys.executable, "-m", "costcore", "report", "a", "b", *(["--workspace", "w"] if stored else [])],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        env={**os.environ, "PYTHONPATH": str(Path(costcore.__file__).parents[1])},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert "cannot be written to" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_read_only_workspace_opens_and_refuses_changes(workspace, parts, tmp_path, monkeypatch):
    def refuse(self, parent=None, make=Scratch.__init__):
        if parent and workspace.folder in parent.parents:
            raise OSError(errno.EROFS, "Read-only file system")
        make(self, parent)

    monkeypatch.setattr(Scratch, "__init__", refuse)
    monkeypatch.setattr("costcore.query.priced_ledger.ROWS_WORTH_KEEPING", 0)
    assert "7 calls" in open_page("overview").header[0].value
    with pytest.raises(CostcoreError, match="cannot be written to"):
        add(workspace, table(tmp_path / "c.csv", varied(1, first=50)))


def test_the_next_run_clears_what_a_killed_one_left(tmp_path):
    leaving = "import os, sys, pathlib; from costcore.ledger.scratch import Scratch; "
    subprocess.run([sys.executable, "-c", leaving + "s = Scratch(pathlib.Path(sys.argv[1])); os._exit(9)", tmp_path])
    assert len(list(tmp_path.iterdir())) == 1
    first, second = Scratch(tmp_path), Scratch(tmp_path)
    assert sorted(tmp_path.iterdir()) == sorted([first.path, second.path])


def test_a_folder_that_was_there_before_becomes_private(tmp_path):
    (tmp_path / "w").mkdir(mode=0o755)
    add(Workspace(tmp_path / "w"), table(tmp_path / "a.csv", varied(1)))
    assert (tmp_path / "w").stat().st_mode & 0o777 == 0o700
