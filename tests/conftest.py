import gc
import os
import shutil

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from costcore.analysis.cache.diagnosis import diagnosed
from costcore.analysis.profile.stacks import pieces
from costcore.demo import fill_with_demo
from costcore.ledger.workspace import Workspace
from costcore.load import Request, open_costs
from costcore.locations import user_workspace
from costcore.simulate import tokens

# A developer may have any of these set.
OWN_SETTINGS = (
    *("COSTCORE_WORKSPACE", "COSTCORE_RECORDER_KEY", "COSTCORE_QUERY_SECONDS", "XDG_CONFIG_HOME", "APPDATA"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"),
    *("OPENCLAW_STATE_DIR", "COPILOT_HOME", "CLINE_DIR", "CLINE_DATA_DIR", "QWEN_HOME", "QWEN_RUNTIME_DIR"),
    *("KIMI_CODE_HOME", "KIMI_SHARE_DIR"),
)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_sessionstart():
    gc.set_threshold(50_000)


def pytest_collection_finish():
    """Or the collector would scan every test and library again and again, for a fifth of the run's time."""
    gc.freeze()


def pytest_make_parametrize_id(val, argname):
    """An archive's bytes hold the time, and parallel workers must agree on every test's name."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_a_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_a_skip_in_ci((yield))


def fail_a_skip_in_ci(report):
    """CI installs all that the tests need, so a skip there means that something went untested."""
    if report.skipped and os.environ.get("CI"):
        reason = vars(report).pop("wasxfail", None) or report.longrepr
        report.outcome, report.longrepr = "failed", f"In CI a skipped test is a failure: {reason}"
    return report


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test sees the real user's workspace or agent logs."""
    home = tmp_path_factory.mktemp("home")
    for name in ("HOME", "USERPROFILE", "XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(home))
    for name in OWN_SETTINGS:
        monkeypatch.delenv(name, raising=False)
    return home


@pytest.fixture
def workspace():
    """The workspace that pages and commands open by default."""
    return Workspace(user_workspace())


@pytest.fixture(autouse=True)
def no_vocabulary(monkeypatch):
    """No test downloads tiktoken's vocabulary, so text counts as four bytes a token unless a test supplies it."""

    def offline(name):
        raise OSError("no network")

    monkeypatch.setattr("tiktoken.get_encoding", offline)
    tokens._vocabulary.cache_clear()


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory, worker_id):
    """A folder that all the parallel workers of this run share."""
    own = tmp_path_factory.getbasetemp()
    return own if worker_id == "master" else own.parent


@pytest.fixture(scope="session")
def copy_demo(run_folder):
    """`copy_demo(workspace)` fills it with the demo, which is invented once for the whole run."""

    def copy(workspace):
        with FileLock(run_folder / "demo.lock"):
            if not (run_folder / "demo").exists():
                fill_with_demo(draft := Workspace(run_folder / "demo-draft"))
                diagnosed(costs := open_costs(Request(workspace=draft.folder)))  # these fill its cache
                pieces(costs)
                shutil.copytree(draft.folder, run_folder / "demo", ignore=shutil.ignore_patterns("open"))
        shutil.copytree(run_folder / "demo", workspace.folder, dirs_exist_ok=True)

    return copy


@pytest.fixture(autouse=True)
def pages_copy_the_demo(monkeypatch, copy_demo):
    monkeypatch.setattr("costcore.demo.fill_with_demo", copy_demo)
