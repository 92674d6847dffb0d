"""Every run starts here: the access check, the menu, then the page."""

from contextlib import nullcontext

import streamlit as st

from costcore.errors import CostcoreError
from costcore.ui.common import address, clicks, page, session
from costcore.ui.data.databases import keep_databases_up_to_date
from costcore.ui.data.local_folders import keep_up_to_date
from costcore.ui.serving import sign_in

MENU = {
    "Your usage": {
        "overview": ("Overview", "dashboard"),
        "breakdown": ("Breakdown", "account_tree"),
        "sessions": ("Sessions", "layers"),
        "cache": ("Cache", "cached"),
        "what_if": ("What if", "alt_route"),
        "review": ("Review", "fact_check"),
    },
    "Explore": {
        "plan": ("Plan", "rocket_launch"),
        "tier_cliffs": ("Tier cliffs", "stairs"),
        "conversation": ("Conversation", "forum"),
        "prefix_lab": ("Prefix lab", "view_week"),
        "call_inspector": ("Call inspector", "search"),
    },
    "Set up": {
        "data": ("Data", "database"),
        "price_books": ("Price books", "sell"),
    },
}

# Streamlit fetches a Material or emoji favicon from the web.
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><path fill="#1679BA" d="M2 13h6v9H2z"/>'
    '<path fill="#009E73" d="M9 8h6v14H9z"/><path fill="#E69F00" d="M16 2h6v20h-6z"/></svg>'
)
_LOGO = _ICON.replace("0 0 24 24", "0 0 124 24").replace(
    "</svg>",
    '<text x="29" y="20" font-family="sans-serif" font-size="19" font-weight="700" fill="#7C8796">'
    "costcore</text></svg>",
)


def apologise(error: Exception) -> bool:
    """In place of Streamlit's message, which speaks of its cloud. The error's own text could quote a log."""
    if isinstance(error, CostcoreError):  # from a callback, which runs before the page
        message = f"{error} Reload the page to go on."
    else:
        message = f"This page failed ({type(error).__name__}). Your data is unchanged; the terminal has the details."
    st.error(page.plain(message), icon=":material/error:")
    return True


def render() -> None:
    st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=220)
    st.logo(_LOGO, icon_image=_ICON)
    menu = {
        group: [
            st.Page(page.path(name), title=title, icon=f":material/{icon}:", default=name == "overview")
            for name, (title, icon) in pages.items()
        ]
        for group, pages in MENU.items()
    }
    chosen = st.navigation(menu, expanded=True)
    st.set_page_config(page_title=f"{chosen.title} · costcore")
    with page.errors():
        sign_in.admit()
        keep_up_to_date()
        keep_databases_up_to_date()
        with st.sidebar:
            _demo_switch()
        address.visit(chosen.title)
        clicks.start_run()
        is_first_run = "has_run" not in st.session_state
        st.session_state["has_run"] = True
        with page.plotly_loading() if is_first_run and session.own_workspace().revision() else nullcontext():
            chosen.run()


def _demo_switch() -> None:
    if session.in_demo():
        st.info("You are looking at invented demo data.", icon=":material/science:")
        st.button("Leave the demo", on_click=session.show_demo, args=(False,), width="stretch")
    else:
        st.button(
            "Open the demo",
            on_click=session.show_demo,
            type="tertiary",
            icon=":material/science:",
            help="Shows every page with invented data. Your own data stays as it is.",
        )
