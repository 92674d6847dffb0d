"""The pages: server time in AppTest, and the wait for the first chart in Chromium."""

import shutil
import sys
import time
from statistics import median

from tests.benchmarks import inputs
from tests.benchmarks.commands import report
from tests.benchmarks.timing import check_totals, run, verdict


def imported(folder, count):
    """A new workspace of `count` tagged calls, and the run that imported them."""
    path, workspace = folder / f"tagged-{count}.jsonl", folder / f"workspace-{count}"
    expected = inputs.responses(path, count, True)
    shutil.rmtree(workspace, ignore_errors=True)
    result = report(path, "--workspace", workspace)
    check_totals(result.output, expected)
    print(f"  importing {count:,} calls: {result.seconds:.1f} s, {result.megabytes:,.0f} MB", flush=True)
    return workspace, result


def page_times(workspace, pages, runs):
    result = run([sys.executable, "-m", "tests.benchmarks.page_times", pages, runs], COSTCORE_WORKSPACE=str(workspace))
    print(f"  {'':<52}{'first view':>12}{'a change':>12}{'sent':>10}")
    for name, view in result.output.items():
        times = "".join(f"{view[key] * 1000:9,.0f} ms" if key in view else " " * 12 for key in ("first", "filter"))
        print(f"  {name:<52}{times}" + (f"{view['bytes'] / 1000:7,.0f} kB" if "bytes" in view else ""), flush=True)
    return result


def slowest(result, key):
    return max(view.get(key, 0) for view in result.output.values() if key == "filter" or "bytes" in view)


def million_calls(folder, runs):
    """every page on a million calls from 100,000 users"""
    result = page_times(imported(folder, 10**6)[0], "usage", runs)
    verdict("slowest first view", slowest(result, "first"), 1, unit=" s")
    verdict("slowest change", slowest(result, "filter"), 0.3, unit=" s")


def sliders(folder, runs):
    """the slowest slider of each explorer"""
    verdict("slowest", slowest(page_times(folder / "empty", "explorers", runs), "filter") * 1000, 100, unit=" ms")


def start_up(folder, runs):
    """from `costcore LOG`, with 10,000 new calls, to a drawn Overview in Chromium"""
    from playwright.sync_api import sync_playwright

    from tests.browser.driving import dashboard, launch

    path, workspace, times = folder / "tagged-10000.jsonl", folder / "start-workspace", []
    inputs.responses(path, 10_000, True)
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for _ in range(runs):
            shutil.rmtree(workspace, ignore_errors=True)
            with browser.new_context() as context:
                tab, start = context.new_page(), time.perf_counter()
                with dashboard(workspace, path, env={"PYTHONDONTWRITEBYTECODE": ""}) as address:
                    tab.goto(address, wait_until="commit")
                    tab.wait_for_function("document.querySelector('.barlayer .point')", polling=20)
                    times.append(time.perf_counter() - start)
                    assert "10,000 calls" in tab.locator("h2").first.inner_text()
    verdict("time", median(times), 3, unit=" s")
