"""`costcore [PATH...]`: open the dashboard."""

import gc
import os
import socket
import webbrowser
from datetime import date
from pathlib import Path
from threading import Timer

import click

from costcore.cli.options import as_of_option, load, pricebook_option, reads_sources, tag_option, workspace_option
from costcore.days import zone
from costcore.errors import CostcoreError
from costcore.ledger.workspace import Workspace
from costcore.load import Request
from costcore.locations import WORKSPACE_VARIABLE, user_workspace
from costcore.pricing.prices import Prices
from costcore.readers.sources.databases.address import Address
from costcore.readers.sources.files import find_files

_FIRST_PORT = 8501


@click.command("dashboard")
@reads_sources
@click.option("--port", type=click.IntRange(1, 65535), help=f"Default: the first free one from {_FIRST_PORT}.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser tab.")
@click.option(
    "--address",
    default="127.0.0.1",
    show_default=True,
    envvar="STREAMLIT_SERVER_ADDRESS",
    help="Where to listen. Off this machine, each visitor gets a private workspace unless sign-in is set up.",
)
@click.option("--tz", default="UTC", show_default=True, help="The time zone that the filter bar starts with.")
@tag_option
@as_of_option
@pricebook_option
@workspace_option
def command(
    paths: tuple[Path, ...],
    databases: tuple[Address, ...],
    sum_by: tuple[str, ...],
    port: int | None,
    no_browser: bool,
    address: str,
    tz: str,
    tags: tuple[tuple[str, str], ...],
    as_of: date | None,
    pricebooks: tuple[Path, ...],
    workspace: Path | None,
) -> None:
    """Open the dashboard, after importing PATHS into the workspace. This is the default command."""
    folder = (workspace or user_workspace()).absolute()
    os.environ[WORKSPACE_VARIABLE] = str(folder)
    port, tz = _free_port(address, port), zone(tz).key
    Prices.from_files(pricebooks)
    if databases:
        load(Request((), folder, pricebooks, tz=tz, databases=databases, sum_by=sum_by), only=())
    if paths:
        try:
            load(Request(paths, folder, tags=tags), only=())
        except CostcoreError:  # a table that needs a mapping is no reason to stop: the dashboard asks for one
            origins = {file.origin for file in find_files(paths)}
            if not any(s.reading.header and s.origin in origins for s in Workspace(folder).manifest().sources):
                raise

    gc.collect()  # or the ledger that was opened above would be frozen too, and keep its files open
    gc.disable()  # these modules stay for good, so no collection need look at them, now or after each import
    from costcore.ui.common.session import Launch
    from costcore.ui.serving.server import serve

    gc.freeze()
    gc.enable()
    Launch.pricebooks, Launch.as_of, Launch.tz = pricebooks, as_of, tz
    Launch.files = tuple(find_files(paths))

    def open_browser() -> None:
        if not no_browser:
            host = "localhost" if address in ("0.0.0.0", "::", "::1") else address
            Timer(0.2, webbrowser.open, [f"http://{host}:{port}"]).start()

    serve(address, port, open_browser)


def _free_port(address: str, wanted: int | None) -> int:
    reason = None
    for port in [wanted] if wanted else range(_FIRST_PORT, _FIRST_PORT + 100):
        try:
            socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET).close()
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        else:
            return port
    raise CostcoreError(
        f"Cannot listen on {address}, port {wanted or _FIRST_PORT}: {reason}. Choose another with --port."
    )
