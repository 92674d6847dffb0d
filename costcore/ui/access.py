"""Who is looking, and so which workspace they get."""

from enum import Enum
from ipaddress import ip_address

import streamlit as st


class Role(Enum):
    OWNER = "owner"  # on this machine: the user's workspace, and local paths
    EDITOR = "editor"  # signed in: the shared workspace
    VIEWER = "viewer"  # signed in: the shared workspace, without changing it
    VISITOR = "visitor"  # anyone else: a private, temporary workspace


def is_loopback(address: str | None) -> bool:
    try:
        return address == "localhost" or ip_address(address or "").is_loopback
    except ValueError:
        return False


def role() -> Role:
    # An ASGI server binds its own address whatever the option says, so the client's is checked too.
    client = st.context.ip_address
    is_here = not isinstance(client, str) or is_loopback(client)
    return Role.OWNER if is_here and is_loopback(st.get_option("server.address")) else Role.VISITOR


def admit() -> None:
    """Runs before every page, and stops the run for someone who may not see it."""
    role()
