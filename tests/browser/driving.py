"""Start a real server, and drive it in Chromium."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.support import free_port, wait_for_port

CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
# The same engine without a window's own parts, which take a third of the tests' time.
HEADLESS_SHELL = None if os.environ.get("CHROMIUM") else shutil.which("chromium-headless-shell")
HOST = "costs.example.com"  # in the tests' browser, a name for 127.0.0.1
NEXT_PAINT = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))"

expect.set_options(timeout=60_000)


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


def launch(playwright, program=CHROMIUM, *more_flags):
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    flags.append(f"--host-resolver-rules=MAP {HOST} 127.0.0.1")
    return playwright.chromium.launch(executable_path=program, args=[*flags, *more_flags])


class _Runs:
    """Follows a tab's messages, to know whether a run that it asked for is still to finish."""

    def __init__(self, tab):
        self.is_waiting = True
        tab.on("websocket", self.follow)

    def follow(self, connection):
        connection.on("framesent", self.sent)
        connection.on("framereceived", self.received)

    def sent(self, frame):
        if BackMsg.FromString(frame).HasField("rerun_script"):
            self.is_waiting = True

    def received(self, frame):
        message = ForwardMsg.FromString(frame)
        if message.HasField("script_finished"):
            self.is_waiting = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN


def settle(tab):
    """Wait until the page has run and drawn, on a tab that was opened with `visit`."""
    deadline = time.monotonic() + 120
    tab.evaluate(NEXT_PAINT)  # an action reaches the server within a paint
    while tab.runs.is_waiting:
        assert time.monotonic() < deadline, "the page did not finish its run"
        tab.wait_for_timeout(15)  # lets Playwright hand over the frames that have come
    tab.wait_for_selector('[data-test-script-state="notRunning"] [data-testid="stMain"] h1')
    expect(tab.get_by_test_id("stSkeleton")).to_have_count(0)


def visit(tab, address):
    if not hasattr(tab, "runs"):
        tab.runs = _Runs(tab)
    tab.runs.is_waiting = True
    tab.goto(address)
    settle(tab)


def go_to(tab, title):
    """Follow the menu, which keeps the session."""
    tab.get_by_test_id("stSidebarNav").get_by_role("link", name=title).dispatch_event("click")
    expect(tab.locator("h1").first).to_have_text(title)
    settle(tab)


def open_demo(tab, address):
    visit(tab, address)
    tab.get_by_role("button", name="Open the demo").click()
    expect(tab.get_by_text("invented demo data").first).to_be_attached()
    settle(tab)


def headline(tab):
    return tab.get_by_test_id("stMain").locator("h2").first
