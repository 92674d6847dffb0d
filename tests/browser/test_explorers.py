import re

import pytest
from playwright.sync_api import expect

from tests.browser.driving import headline, settle, visit


@pytest.fixture
def address(served):
    return served.address


def test_a_download_that_hangs_leaves_an_approximate_count(tab, address):
    visit(tab, f"{address}/prefix_lab?lab=Compare+two+requests")
    expect(tab.get_by_text("point TIKTOKEN_CACHE_DIR at the copy")).to_be_visible()
    expect(tab.locator("mark")).to_have_text(["14:03:11", "14:03:52"])


@pytest.mark.parametrize(
    ("page", "slider", "key", "words"),
    [
        # 301,000 × $4 + 500 × $18, less the $0.55 at the threshold
        ("tier_cliffs", "Prompt size", "ArrowRight", "Trim 29,000 tokens and this call saves $0.663."),
        # prompts of 2,111 and 2,619 at $2, and 800 tokens of output at $12
        ("conversation?turns=1", "Turns", "ArrowRight", "for 2 turns costs $0.0191"),
    ],
)
def test_a_slider_changes_the_answer_and_the_url_restores_it(tab, address, page, slider, key, words):
    visit(tab, f"{address}/{page}")
    expect(tab.get_by_text(words)).to_have_count(0)
    before = tab.url
    tab.get_by_role("slider", name=slider).press(key)
    expect(tab.get_by_text(words)).to_be_visible()
    expect(tab).not_to_have_url(before)
    copied = tab.url
    tab.goto("about:blank")  # loading it again starts a new session
    visit(tab, copied)
    expect(tab.get_by_text(words)).to_be_visible()


def test_a_lifetime_that_the_model_lacks_leaves_the_url(tab, address):
    visit(tab, f"{address}/conversation?ttl=12h&system=3000")
    expect(tab).to_have_url(re.compile("ttl=12h"))
    tab.get_by_role("combobox", name="Model").fill("claude-sonnet-4-6")
    tab.get_by_role("option", name="claude-sonnet-4-6", exact=True).click()
    expect(tab).not_to_have_url(re.compile("ttl="))
    expect(tab).to_have_url(re.compile("system=3000"))


def test_a_plan_lives_in_the_url_and_back_undoes_a_change(tab, address):
    visit(tab, f"{address}/plan")
    answers = []
    for _ in range(2):
        answers.append(headline(tab).inner_text())
        tab.get_by_role("slider", name="Users").first.press("ArrowRight")
        expect(headline(tab)).not_to_have_text(answers[-1])
        settle(tab)
    last, link = headline(tab).inner_text(), tab.url
    tab.go_back()
    expect(headline(tab)).to_have_text(answers[1])
    tab.goto("about:blank")
    visit(tab, link)
    expect(headline(tab)).to_have_text(last)


def test_typed_numbers_carry_over_from_the_sliders_and_back(tab, address):
    visit(tab, f"{address}/conversation?turns=2")
    tab.get_by_text("Type exact numbers").click()
    turns = tab.get_by_role("spinbutton", name="Turns")
    expect(turns).to_have_value("2")
    turns.fill("40")
    turns.press("Enter")
    expect(headline(tab)).to_contain_text("for 40 turns")
    tab.get_by_text("Type exact numbers").click()
    expect(turns).to_have_count(0)
    settle(tab)
    expect(headline(tab)).to_contain_text("for 40 turns")
    assert "turns=40" in tab.url
    expect(tab.get_by_test_id("stAlert")).to_have_count(0)
