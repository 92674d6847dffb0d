"""A served dashboard, in Chromium. Every connection is to 127.0.0.1."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from costcore.readers.sources.files import find_files
from tests.browser import sign_in
from tests.browser.driving import HOST, dashboard, go_to, headline, visit
from tests.browser.proxy import PASSWORD, nginx
from tests.support import chat, free_port, write_lines

PEOPLE = f"editors: [ada@example.org]\nviewers: [bob@example.org]\nhosts: [{HOST}]\n"


def log(folder, name, dollars):
    return write_lines(folder / f"{name}.jsonl", [chat(name, 0, dollars * 10**6 // 12, feature=name)])


@pytest.fixture
def shared_workspace(workspace, tmp_path):
    workspace.add(find_files([log(tmp_path, "shared-secret", 21)]))
    return workspace


@pytest.fixture
def new_tab(browser):
    """Each tab is another person's browser. It keeps all that the server sends it."""
    with ExitStack() as contexts:

        def opened(email=None, **options):
            if email:
                options["http_credentials"] = {"username": email, "password": PASSWORD}
            context = browser.new_context(viewport={"width": 1280, "height": 900}, ignore_https_errors=True, **options)
            tab = contexts.enter_context(context).new_page()
            tab.received = bytearray()
            tab.on("websocket", lambda socket: socket.on("framereceived", lambda frame: tab.received.extend(frame)))
            return tab

        yield opened


def test_two_visitors_see_neither_each_others_uploads_nor_the_servers(shared_workspace, new_tab, tmp_path):
    tabs = {"first-secret": (new_tab(), 3), "second-secret": (new_tab(), 6)}
    (temporary := tmp_path / "temporary").mkdir()
    with dashboard(shared_workspace.folder, "--address", "0.0.0.0", env={"TMPDIR": str(temporary)}) as address:
        for name, (tab, dollars) in tabs.items():
            visit(tab, address)
            tab.locator("input[type=file]").first.set_input_files(log(tmp_path, name, dollars))
            expect(headline(tab)).to_contain_text(f"${dollars}.00")
        for name, (tab, _) in tabs.items():
            go_to(tab, "Data")
            expect(headline(tab)).to_contain_text("1 source")
            assert [each for each in (*tabs, "shared-secret") if each.encode() in tab.received] == [name]
            assert b"path on this machine" not in tab.received
        assert list(temporary.glob("costcore-*"))
    assert not list(temporary.glob("costcore-*"))  # a stopped server leaves no visitor's workspace behind
    assert [source.name for source in shared_workspace.manifest().sources] == [str(tmp_path / "shared-secret.jsonl")]


def clicked(tab, name):
    tab.get_by_role("button", name=name).first.click()


def test_openid_connect_behind_nginx(shared_workspace, new_tab, private_home, tmp_path):
    (shared_workspace.folder / "access.yaml").write_text(PEOPLE)
    (private_home / ".streamlit").mkdir()
    tab, port = new_tab(), free_port()
    with sign_in.provider("eve@example.org") as provider, nginx(tmp_path, port) as address:
        (private_home / ".streamlit" / "secrets.toml").write_text(f"""
            [auth]
            redirect_uri = "{address}/oauth2callback"
            cookie_secret = "a long and random text, for this test alone"
            client_id = "costcore"
            client_secret = "none"
            server_metadata_url = "{provider.url}/.well-known/openid-configuration"
        """)
        with dashboard(shared_workspace.folder, port=port):
            visit(tab, f"{address}/data")
            expect(tab.get_by_text("Sign in to open this workspace.")).to_be_visible()
            clicked(tab, "Sign in")
            expect(tab.get_by_text("may not open this workspace")).to_be_visible()
            assert b"shared-secret" not in tab.received

            provider.email = "ada@example.org"
            clicked(tab, "Sign out")
            clicked(tab, "Sign in")
            expect(tab.get_by_text("(editor)")).to_be_attached()
            visit(second := tab.context.new_page(), f"{address}/data")
            expect(headline(second)).to_contain_text("1 source")

            clicked(tab, "Sign out")
            expect(tab.get_by_text("Sign in to open this workspace.")).to_be_visible()
            second.locator("input[type=file]").first.set_input_files(log(tmp_path, "too-late", 3))
            expect(second.get_by_text("Sign in to open this workspace.")).to_be_visible()
    assert len(shared_workspace.manifest().sources) == 1


def test_nginx_signs_people_in(shared_workspace, new_tab, tmp_path):
    allow_list, port = shared_workspace.folder / "access.yaml", free_port()
    allow_list.write_text(PEOPLE + "header: X-Forwarded-Email\n")
    direct, editor = new_tab(), new_tab("ada@example.org")
    viewer = new_tab("bob@example.org", extra_http_headers={"X-Forwarded-Email": "ada@example.org"})
    with (
        dashboard(shared_workspace.folder, port=port) as own_address,
        nginx(tmp_path, port, people=["ada@example.org", "bob@example.org"]) as address,
    ):
        visit(direct, f"{own_address}/data")
        expect(direct.get_by_text("Sign in to open this workspace.")).to_be_visible()
        assert b"shared-secret" not in direct.received

        visit(editor, f"{address}/data")
        editor.locator("input[type=file]").first.set_input_files(log(tmp_path, "second", 3))
        expect(headline(editor)).to_contain_text("2 sources")

        visit(viewer, f"{address}/data")
        expect(viewer.get_by_text("(viewer)")).to_be_attached()
        expect(viewer.locator("input[type=file]")).to_have_count(0)
        downloads = []
        viewer.on("download", lambda download: downloads.append(download))
        with viewer.expect_download() as first:
            clicked(viewer, "Download CSV")
        assert "shared-secret" in first.value.path().read_text()

        allow_list.write_text("header: X-Forwarded-Email\n")
        clicked(viewer, "Download CSV")
        expect(viewer.get_by_test_id("stDownloadButtonError")).to_be_visible()
        assert len(downloads) == 1


def test_a_proxy_without_sign_in_gets_a_private_workspace(shared_workspace, new_tab, tmp_path):
    tab, port = new_tab(), free_port()
    with (
        dashboard(shared_workspace.folder, port=port, env={"STREAMLIT_SERVER_ALLOWED_HOSTS": HOST}),
        nginx(tmp_path, port) as address,
    ):
        visit(tab, f"{address}/data")
        expect(headline(tab)).to_contain_text("Nothing is imported yet")
    assert b"shared-secret" not in tab.received
