"""Start the dashboard's server with the bundled settings."""

import os
import tomllib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import streamlit as st

from costcore.places import BUNDLED
from costcore.ui.access import is_loopback
from costcore.ui.navigation import render


def serve(address: str, port: int, on_start: Callable[[], None]) -> None:
    # Started from a console script, Streamlit would not find the bundled file, so each option is passed.
    path = BUNDLED / ".streamlit" / "config.toml"
    sections = tomllib.loads(path.read_text())
    del sections["theme"]
    config = {f"{section}.{name}": value for section, values in sections.items() for name, value in values.items()}
    config |= {"theme.base": str(path), "server.address": address, "server.port": port}
    if "STREAMLIT_SERVER_ALLOWED_HOSTS" in os.environ:
        del config["server.allowedHosts"]
    else:
        config["server.allowedHosts"] = [*config["server.allowedHosts"], address] if is_loopback(address) else []

    @asynccontextmanager
    async def lifespan(_: Any) -> AsyncIterator[None]:
        on_start()
        yield

    st.App(render, lifespan=lifespan).run(config=config)
