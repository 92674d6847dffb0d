"""Agent logs of real shapes: `report` against ccusage, `profile` against `report`, and the Sessions page."""

import json
import os
import sys
import time
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from statistics import median

from costcore.days import start_of_day
from costcore.demo.team import Team
from costcore.ledger.workspace import Workspace
from tests.benchmarks import real_shapes
from tests.benchmarks.timing import COSTCORE, check_totals, in_turn, run, verdict

GIGABYTE, MILLION = 10**9, 10**6
TABS = ("What filled the context", "All sessions", "One session")


def real_claude_code(folder, runs):
    """1 GB of real Claude Code transcripts under new ids and dates: report, ccusage and profile"""
    _agent(folder, runs, "claude", real_shapes.claude_code, 0.6)


def real_codex(folder, runs):
    """1 GB of a real Codex rollout under new ids and dates: report, ccusage and profile"""
    _agent(folder, runs, "codex", real_shapes.codex, 1.0)


def sessions_page(folder, runs, calls=MILLION):
    """the Sessions page on a million calls of a coding agent, each with its pieces"""
    workspace = folder / f"sessions-{calls}"
    if not workspace.exists():
        _fill(workspace, calls)
    rounds = [run([sys.executable, "-m", __name__], COSTCORE_WORKSPACE=str(workspace)).output for _ in range(2)]
    print(f"  the first view after the import, which lays out every piece: {rounds[0]['opening the page']:.2f} s")
    del rounds[1]["opening the page"]
    for name, seconds in rounds[1].items():
        verdict(name, seconds, 1, unit=" s")

    def first_view(page):
        command = [sys.executable, "-m", "tests.benchmarks.page_times", page, 1]
        return run(command, COSTCORE_WORKSPACE=str(workspace)).output[page]["first"]

    first_view("overview")
    for page in ("sessions", "overview"):
        times = []
        for _ in range(runs):
            _add_a_session(workspace)
            times.append(first_view(page))
        verdict(f"{page}, after one more session is imported", median(times), 1, unit=" s")


def _agent(folder, runs, tool, write_logs, at_most):
    from tests.benchmarks.commands import at_home, peer, report

    home = folder / f"real-{tool}"
    expected, logs = write_logs(home, GIGABYTE), home / f".{tool}"

    def profile():
        return run([*COSTCORE, "profile", logs, "--format", "json"])

    def ccusage():
        return run([peer(folder, "ccusage"), tool, "daily", "--offline", "--json"], **at_home(home))

    check_totals(reported := report(logs).output, expected)
    assert sum(Decimal(row["cost_usd"]) for row in profile().output["rows"]) == Decimal(reported["totals"]["cost_usd"])
    results = in_turn(runs, report=lambda: report(logs), ccusage=ccusage, profile=profile)
    verdict("report against ccusage", results["report"].seconds / results["ccusage"].seconds, at_most, unit="×")
    verdict("profile against report", results["profile"].seconds / results["report"].seconds, 3, unit="×")


def _fill(folder, count):
    team = Team()
    for part in range(10):
        calls = []
        while len(calls) < count // 10:
            day = real_shapes.FIRST_DAY + timedelta(team.random.randrange(real_shapes.DAYS))
            calls += team.coding_agent(day, start_of_day(day) + team.random.randrange(86_400) * 10**6)
        Workspace(folder).add_calls(f"Claude Code (invented, part {part})", calls)


def _add_a_session(folder):
    team, day = Team(), real_shapes.FIRST_DAY
    team.serial = time.time_ns()  # so that its ids are new
    Workspace(folder).add_calls(
        f"Claude Code (invented, {team.serial})", list(team.coding_agent(day, start_of_day(day)))
    )


def _page_times():
    """Each view is of calls that no remembered query has covered."""
    from tests.support import open_page

    os.environ["HOME"] = str(Path(os.environ["COSTCORE_WORKSPACE"]).parent)  # so that no agent's folder is followed

    def seconds(tab, **query):
        start = time.perf_counter()
        open_page("sessions", query=query, sessions_tab=tab)
        return time.perf_counter() - start

    times = {"opening the page": seconds(TABS[0]) + seconds(TABS[1], to="2026-09-02")}
    for number, tab in enumerate(TABS, 2):
        times[f"{tab}, from another day"] = seconds(tab, **{"from": f"2026-09-0{number}"})
    times[f"{TABS[0]}, one model"] = seconds(TABS[0], **{"only.model": "claude-opus-5-5"})
    return times


if __name__ == "__main__":
    print(json.dumps(_page_times()))
