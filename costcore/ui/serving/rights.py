"""Rights are checked when something happens, not when the page was drawn.

Three things run without the check that starts each page: callbacks, fragments and downloads. The workspace calls
`require_editor` before each change, and ruff refuses `st.fragment` and `st.download_button` outside this module.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec

import streamlit as st

from costcore.errors import CostcoreError
from costcore.locations import user_workspace
from costcore.ui.serving.access import NotAdmitted, Person, Role, person, role

P = ParamSpec("P")

_DRAWN_WITH = "rights"


@dataclass(frozen=True)
class Rights:
    """All that decides what a page may show to a person."""

    person: Person
    role: Role
    pseudonyms: bytes | None

    @classmethod
    def of(cls, who: Person) -> "Rights":
        settings = user_workspace() / "pseudonyms.yaml"
        return cls(who, who.role(), settings.read_bytes() if settings.exists() else None)

    def still_hold(self) -> bool:
        try:
            return Rights.of(self.person) == self
        except CostcoreError:
            return False


def start_page() -> Rights:
    """Note the rights that this run draws with, before it reads any data. Raises for someone who has none."""
    rights = st.session_state[_DRAWN_WITH] = Rights.of(person())
    return rights


def require_editor() -> None:
    if role() is Role.VIEWER:
        raise NotAdmitted("Nothing was changed: you may look at this workspace, but not edit it.")


def download_button(
    label: str, make: Callable[[], bytes | str], file_name: str, mime: str | None = None, **options: Any
) -> None:
    """`make` runs on another thread when the button is clicked, if the page's rights still hold."""
    drawn_with: Rights = st.session_state[_DRAWN_WITH]

    def make_if_allowed() -> bytes | str:
        if not drawn_with.still_hold():
            raise NotAdmitted("A download was refused, since rights or pseudonyms changed after its page was drawn.")
        return make()

    # A run of the page can make Streamlit drop the file before the browser has fetched it.
    st.download_button(label, make_if_allowed, file_name, mime, on_click="ignore", **options)


def redraw_if_changed() -> None:
    """For a part of a page that runs alone: it must not go on with data that was read under other rights."""
    if not st.session_state[_DRAWN_WITH].still_hold():
        st.rerun()


def fragment(draw: Callable[P, None], run_every: float | None = None) -> Callable[P, None]:
    @wraps(draw)
    def checked(*arguments: P.args, **options: P.kwargs) -> None:
        redraw_if_changed()
        draw(*arguments, **options)

    return st.fragment(checked, run_every=run_every)
