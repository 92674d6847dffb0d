"""The list of sessions."""

import pandas as pd
import streamlit as st

from costcore.analysis.profile.parts import Row
from costcore.analysis.profile.sessions import ORDERS, length_in_words, session_count, session_list
from costcore.query.costs import Costs
from costcore.ui.common import page
from costcore.ui.sessions.address import opens_session
from costcore.ui.sessions.titles import titles_by_source

MAX_LISTED = 100

_NAMES = {"title": "Title", "project": "Project", "branch": "Branch", "feature": "Feature", "user": "Person"}
_FIGURES = {
    "cost_usd": "Cost",
    "lost_usd": "Lost to misses",
    "length": "Length",
    "peak_context": "Peak context",
    "model": "Model",
}


def show_list(costs: Costs) -> None:
    order = st.segmented_control(
        "Show first", list(ORDERS), format_func=ORDERS.__getitem__, default="cost_usd", key="sessions_order"
    )
    order = order or "cost_usd"
    with page.progress("Following each conversation…") as progress:
        sessions = session_list(costs.reporting(progress), order, MAX_LISTED)
    rows = recognisable(costs, sessions)
    names = {name: heading for name, heading in _NAMES.items() if any(row[name] for row in rows)}
    if "project" in names and all(row["project"] for row in rows):
        names.pop("feature", None)
    page.table(
        pd.DataFrame(rows),
        {"when": "Started", **names, **_FIGURES},
        "sessions",
        lambda: pd.DataFrame(session_list(costs, order)).drop(columns=["source", "last_time"]),
        height=560 if len(rows) > 15 else "content",
        **opens_session(f"sessions_{order}", rows),
    )
    note = "Select a row to open its session. Peak context is the largest prompt, in tokens."
    if (count := session_count(costs)) > len(rows):
        note += f" These are the first {len(rows)} of {count:,} sessions; the download has them all."
    page.note(note)


def recognisable(costs: Costs, rows: list[Row]) -> list[Row]:
    """With each session's title, start and length as a person would say them."""
    titles = titles_by_source(costs, {row["source"] for row in rows})
    return [
        row
        | {"title": titles.get(row["source"]), "length": length_in_words(row["minutes"])}
        | {"when": f"{row['started']:%Y-%m-%d %H:%M}"}
        for row in rows
    ]
