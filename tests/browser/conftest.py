import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driving import CHROMIUM, launch


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not on PATH; install it, or set CHROMIUM to its path")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def tab(browser):
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        yield context.new_page()
