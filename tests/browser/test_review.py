import pytest
from playwright.sync_api import expect

from costcore.analysis.review.settings import Settings
from costcore.readers.sources.files import find_files
from tests.analysis.review.traffic import HOSTILE, hostile_log
from tests.browser.driving import headline, settle, visit
from tests.browser.review_page import open_tab, type_in_cell


@pytest.fixture
def review(served, tmp_path):
    served.workspace.add(find_files([hostile_log(tmp_path / "usage.jsonl")]))
    return f"{served.address}/review"


def watch(tab):
    """What the page fetches, and any dialog or error that a script causes."""
    requests, trouble = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.once("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    tab.on("pageerror", trouble.append)
    return requests, trouble


def test_hostile_names_stay_text_in_the_page_and_its_charts(review, tab):
    requests, trouble = watch(tab)
    visit(tab, review)
    main = tab.get_by_test_id("stMain")
    for name in HOSTILE[2:5]:
        expect(main.locator(".ytick text").get_by_text(f"{name} / {name}", exact=True)).to_have_count(1)
    for section in ("Summary", "Outcomes", "Chargeback", "Budgets and alerts"):
        open_tab(tab, section)
        expect(main.locator(".katex, img, [data-testid=stException]")).to_have_count(0)
    titles = [title.replace("\u2060", "") for title in main.locator("h3").all_inner_texts()]
    assert {f"10 Sep 2026: {name}" for name in HOSTILE} <= set(titles)
    assert not trouble
    assert not [url for url in requests if url.endswith("/x")]


def test_the_pack_opens_with_no_network_request_and_prints_within_the_page(review, tab, tmp_path):
    visit(tab, review)
    open_tab(tab, "Notes and pack")
    tab.get_by_role("textbox", name="Notes for").fill("<b>ours</b> ![](x)")
    tab.get_by_role("button", name="Save notes").click()
    settle(tab)
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Review pack").click()
    download.value.save_as(pack := tmp_path / download.value.suggested_filename)

    reader = tab.context.new_page()
    requests, trouble = watch(reader)
    reader.on("console", lambda message: trouble.append(message.text))  # a refused request is reported here
    reader.goto(pack.as_uri())
    # The waterfall, the features, six alerts, six experiments and the chargeback.
    expect(reader.locator(".chart.js-plotly-plot")).to_have_count(15)
    expect(reader.locator(".own")).to_have_text("<b>ours</b> ![](x)")
    assert set(HOSTILE) <= set(reader.locator("td").all_inner_texts())
    assert set(HOSTILE[2:]) <= set(reader.locator(".ytick text").all_text_contents())
    assert (requests, trouble) == ([pack.as_uri()], [])
    reader.emulate_media(media="print")
    reader.set_viewport_size({"width": 688, "height": 1000})  # A4 less its margins
    assert reader.evaluate("document.documentElement.scrollWidth") <= 688
    reader.close()


def test_what_is_typed_outlasts_a_change_of_tab_and_back_restores_the_period(served, review, tab):
    visit(tab, f"{review}?review_tab=Budgets")
    type_in_cell(tab, "budgets", 0.1, "$5")
    open_tab(tab, "Notes and pack")
    tab.get_by_role("textbox", name="Notes for").fill("Not sent yet")
    open_tab(tab, "Budgets and alerts")
    tab.get_by_role("button", name="Save budgets").click()
    expect(headline(tab)).to_contain_text("All spend has used $5.76 of $5.00")  # 600 calls of $0.0096
    assert [budget.monthly_usd for budget in served.workspace.settings("review", Settings).budgets] == [5]
    open_tab(tab, "Notes and pack")
    expect(tab.get_by_role("textbox", name="Notes for")).to_have_value("Not sent yet")
    tab.get_by_role("radio", name="Quarter").click()
    expect(headline(tab)).to_contain_text("Q3 2026")
    assert "period=2026-Q3" in tab.url
    tab.go_back()
    expect(headline(tab)).to_contain_text("September 2026")
