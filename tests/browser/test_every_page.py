"""What only a browser shows of every page: layout, rendered Markdown, uploads, and requests to other hosts."""

from contextlib import contextmanager

from playwright.sync_api import expect

from costcore.readers.sources.files import find_files
from costcore.ui.serving.navigation import MENU
from tests.browser.driving import go_to, headline, open_demo, settle, visit
from tests.support import DATA, chat, write_lines

LIGHT_LAPTOP, DARK_PHONE = ("light", 1280), ("dark", 390)
EVERY_PAGE = [title for pages in MENU.values() for title, _ in pages.values()]
USAGE_PAGES = [title for title, _ in MENU["Your usage"].values()] + ["Data"]

FAULTS = """() => {
    const main = document.querySelector('[data-testid=stMain]');
    const shown = selector => [...main.querySelectorAll(selector)].filter(element => element.checkVisibility());
    const isCut = element => element.scrollWidth > element.clientWidth + 1;
    return [
        ...shown('[data-testid=stException], [data-testid=stAlertContentError], .katex').map(each => each.innerText),
        ...shown('[data-testid=stMetricValue] *, [data-testid=stMetricLabel] p').filter(isCut)
            .map(each => 'cut: ' + each.innerText),
        ...(isCut(main) ? ['the page scrolls sideways'] : []),
        ...(shown('h2, [data-testid=stAlert]').length ? [] : ['no answer, and no word of what the page needs']),
        ...(main.innerText.match(/.*\\b(nan|NaN|NaT|undefined)\\b.*/g) || []),
    ];
}"""


@contextmanager
def looking(tab, look, address):
    theme, width = look
    tab.set_viewport_size({"width": width, "height": 900})
    tab.emulate_media(color_scheme=theme)
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    yield
    assert [url for url in requests if not url.startswith((address, "data:", "blob:"))] == []


def check(tab, titles, with_tabs=False):
    for title in titles:
        go_to(tab, title)
        assert tab.evaluate(FAULTS) == [], title
        for name in tab.get_by_role("tab").all_inner_texts()[1:] if with_tabs else ():
            tab.get_by_role("tab", name=name, exact=True).first.dispatch_event("click")
            settle(tab)
            assert tab.evaluate(FAULTS) == [], f"{title}, {name}"


def test_an_upload_shows_its_total_and_outlasts_a_reload(served, tab):
    visit(tab, served.address)
    tab.locator("input[type=file]").first.set_input_files(DATA / "cases" / "11_openai_price_change.jsonl")
    expect(headline(tab)).to_contain_text("You spent $0.432 on 2 calls")
    tab.reload()
    expect(headline(tab)).to_contain_text("You spent $0.432 on 2 calls")


def test_a_small_file_does_not_cut_off_a_large_one_dropped_with_it(served, tab, tmp_path):
    small = write_lines(tmp_path / "small", [chat(0)])
    large = write_lines(tmp_path / "large", (chat(number, padding="x" * 4000) for number in range(1, 10_000)))
    visit(tab, served.address)
    tab.locator("input[type=file]").first.set_input_files([small, large])
    expect(headline(tab)).to_contain_text("You spent $32.00 on 10,000 calls")


def test_with_no_data_on_a_phone(served, tab):
    with looking(tab, DARK_PHONE, served.address):
        visit(tab, served.address)
        check(tab, EVERY_PAGE)


def test_a_name_from_a_log_stays_text(served, tab, tmp_path):
    workspace, address = served
    workspace.add(find_files([write_lines(tmp_path / "log", [chat(feature="![](//127.0.0.1:1/x) $x^2$ <b>")])]))
    with looking(tab, LIGHT_LAPTOP, address):
        visit(tab, address)
        check(tab, USAGE_PAGES)


def test_the_demo_fits_a_laptop_and_a_phone(served, tab):
    with looking(tab, LIGHT_LAPTOP, served.address):
        open_demo(tab, served.address)
        check(tab, EVERY_PAGE, with_tabs=True)
        tab.set_viewport_size({"width": DARK_PHONE[1], "height": 900})
        check(tab, EVERY_PAGE)
