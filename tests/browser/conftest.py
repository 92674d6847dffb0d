import socket
from typing import NamedTuple

import pytest
from playwright.sync_api import sync_playwright

from costcore.ledger.workspace import Workspace
from tests.browser.driving import CHROMIUM, HEADLESS_SHELL, dashboard, launch

LAPTOP = {"width": 1280, "height": 900}
LARGE_HEAP = "--js-flags=--min-semi-space-size=64 --initial-old-space-size=1024 --no-flush-bytecode"


class Served(NamedTuple):
    workspace: Workspace
    address: str


@pytest.fixture(scope="package")
def browser():
    if not (HEADLESS_SHELL or CHROMIUM):
        pytest.skip("Chromium is not on PATH; install it, or set CHROMIUM to its path")
    with sync_playwright() as playwright:
        yield launch(playwright, HEADLESS_SHELL or CHROMIUM, LARGE_HEAP)


@pytest.fixture(scope="package")
def _kept_tab(browser):
    """A tab keeps the scripts that it has compiled, so a page loads in half the time that a new tab needs."""
    with browser.new_context(reduced_motion="reduce") as context:
        yield context.new_page()


@pytest.fixture
def tab(_kept_tab):
    _kept_tab.set_viewport_size(LAPTOP)
    _kept_tab.emulate_media(color_scheme="light")
    yield _kept_tab
    _kept_tab.goto("about:blank")
    _kept_tab.context.new_cdp_session(_kept_tab).send("Page.resetNavigationHistory")


@pytest.fixture(scope="package")
def _kept_server(tmp_path_factory):
    """It has no vocabulary, and its download goes to a proxy on loopback that never answers."""
    workspace = Workspace(tmp_path_factory.mktemp("workspace"))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        proxy = f"http://127.0.0.1:{silent.getsockname()[1]}"
        env = {"TIKTOKEN_CACHE_DIR": "", "HTTPS_PROXY": proxy, "https_proxy": proxy, "NO_PROXY": "", "no_proxy": ""}
        env["HOME"] = str(tmp_path_factory.mktemp("home"))
        with dashboard(workspace.folder, "--as-of", "2026-09-06", env=env) as address:
            yield Served(workspace, address)


@pytest.fixture
def served(_kept_server):
    """A running dashboard whose workspace has no calls and no settings."""
    _kept_server.workspace.clear()
    for settings in _kept_server.workspace.folder.glob("*.yaml"):
        settings.unlink()
    return _kept_server
