"""Clicks on charts and the browser's Back button, which AppTest has neither of."""

from playwright.sync_api import expect

from costcore.readers.sources.files import find_files
from tests.browser.driving import go_to, headline, settle, visit
from tests.support import SEPTEMBER_6, chat, write_lines


def click_bar(tab, number):
    bar = tab.locator(".js-plotly-plot").first.locator(".barlayer .point path").nth(number)
    bar.hover(force=True)
    expect(tab.locator(".hoverlayer > *").first).to_be_attached()
    bar.click(force=True)


def test_a_click_filters_every_page_and_back_undoes_it(served, tab, tmp_path):
    days = {1: 0, 2: 5, 3: 5}
    calls = [chat(number, created=SEPTEMBER_6 + day * 86_400, feature=f"f{number}") for number, day in days.items()]
    served.workspace.add(find_files([write_lines(tmp_path / "log", calls)]))
    visit(tab, served.address)
    click_bar(tab, 1)
    expect(headline(tab)).to_contain_text("You spent $0.0064 on 2 calls on 11 Sep 2026")
    settle(tab)
    steps = tab.evaluate("history.length")
    go_to(tab, "Breakdown")
    tab.wait_for_function("location.search.includes('from=')")
    assert tab.evaluate("history.length") == steps + 1
    expect(headline(tab)).to_contain_text("f2: $0.0032, 50% of spend")
    click_bar(tab, 1)
    expect(tab.get_by_role("button", name="Feature: f3")).to_be_visible()
    settle(tab)
    tab.go_back()
    expect(headline(tab)).to_contain_text("f2: $0.0032, 50% of spend")
    tab.reload()
    expect(headline(tab)).to_contain_text("f2: $0.0032, 50% of spend")
