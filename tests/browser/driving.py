"""Start a real server, and drive it in Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

from playwright.sync_api import expect

CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)

expect.set_options(timeout=60_000)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def dashboard(workspace, *arguments, env=None, command=(sys.executable, "-m", "costcore"), cwd=None, port=None):
    """Yields the address of `costcore ARGUMENTS` on a workspace folder."""
    port = port or free_port()
    line = [*command, *map(str, arguments), "--workspace", str(workspace), "--port", str(port), "--no-browser"]
    # Nothing listens on port 1, so the server cannot download tiktoken's vocabulary.
    offline = {"HTTPS_PROXY": "http://127.0.0.1:1", "https_proxy": "http://127.0.0.1:1"}
    server = subprocess.Popen(line, env={**os.environ, **offline, **(env or {})}, stdout=subprocess.DEVNULL, cwd=cwd)
    try:
        wait_for_port(port, server)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


def wait_for_port(port, server):
    for _ in range(6000):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        assert server.poll() is None, "the server stopped"
        time.sleep(0.02)
    raise TimeoutError("the server did not start")


def launch(playwright):
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    return playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


def settle(tab):
    """Wait until the page has run and drawn."""
    for _ in range(2):
        tab.wait_for_timeout(150)
        tab.wait_for_selector('[data-test-script-state="notRunning"] [data-testid="stMain"] h1', timeout=120_000)
        expect(tab.get_by_test_id("stSkeleton")).to_have_count(0)


def visit(tab, address):
    tab.goto(address)
    settle(tab)


def go_to(tab, title):
    """Follow the menu, which keeps the session."""
    tab.get_by_test_id("stSidebarNav").get_by_role("link", name=title).dispatch_event("click")
    expect(tab.locator("h1").first).to_have_text(title)
    settle(tab)


def open_demo(tab, address):
    visit(tab, address)
    tab.get_by_role("button", name="Try the demo").click()
    expect(tab.get_by_text("invented demo data").first).to_be_attached()
    settle(tab)


def headline(tab):
    return tab.get_by_test_id("stMain").locator("h2").first
