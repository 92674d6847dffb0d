"""The product runs whole from a wheel, from a git URL, and through `streamlit run`."""

import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.driving import dashboard, go_to, headline, visit
from tests.support import DATA, ROOT, free_port, wait_for_port

LOG = DATA / "cases" / "11_openai_price_change.jsonl"
PIP = [sys.executable, "-m", "pip", "--quiet"]
ALONE = ["--no-deps", "--no-build-isolation", "--no-index"]
DARK_BACKGROUND = "rgb(17, 22, 29)"


def installed(package, site):
    """The command of a copy that is installed in a folder of its own."""
    subprocess.run([*PIP, "install", *ALONE, "--no-compile", "--target", site, package], check=True)
    assert (site / "costcore" / "export" / "templates" / "pack.html").exists()
    assert (site / "costcore" / "bundled" / "pages" / "overview.py").exists()
    return [sys.executable, site / "bin" / "costcore"]


def test_a_wheel_runs_from_any_folder(tab, tmp_path, private_home):
    subprocess.run([*PIP, "wheel", *ALONE, "--wheel-dir", tmp_path, ROOT], check=True)
    command = installed(next(tmp_path.glob("*.whl")), site := tmp_path / "site")
    env = {"PYTHONPATH": str(site)}
    tab.emulate_media(color_scheme="dark")
    with dashboard(tmp_path / "workspace", LOG, env=env, command=command, cwd=private_home) as address:
        visit(tab, address)
        expect(headline(tab)).to_contain_text("$0.432")
        expect(tab.get_by_test_id("stApp")).to_have_css("background-color", DARK_BACKGROUND)
        go_to(tab, "Tier cliffs")


def test_an_install_from_git_runs_from_any_folder(tmp_path, private_home, monkeypatch):
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("this is not a git clone")
    command = installed(f"git+{ROOT.as_uri()}", tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "$0.432" in subprocess.check_output([*command, "report", LOG], cwd=private_home, encoding="utf-8")


def test_streamlit_run_opens_the_users_workspace(tab, workspace, tmp_path):
    subprocess.run([sys.executable, "-m", "costcore", "report", LOG, "--workspace", workspace.folder], check=True)
    port = free_port()
    command = [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.port", str(port)]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for_port(port, server)
            visit(tab, f"http://127.0.0.1:{port}/breakdown")
            expect(headline(tab)).to_contain_text("$0.432")
        finally:
            server.terminate()
