"""What every page is made of: an answer, figures, charts and tables. Text from a log stays text in all of them."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from costcore.errors import CostcoreError
from costcore.export.csv_file import to_csv
from costcore.locations import BUNDLED
from costcore.money import NO_VALUE
from costcore.ui.common.columns import formatted
from costcore.ui.serving import rights

MAX_TABLE_ROWS = 1000

_NOTE_LENGTH = 440  # about three lines
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit looks for links, icons and emoji after it has undone the escapes; a word joiner breaks the match.
_STILL_MARKUP = re.compile(r"(?<=:)(?=[\w/+-]+:|//)|(?<=www)(?=\.)|(?=@\w)|(?<=[<>])(?=[-=])|(?<=-)(?=[->])")


def path(name: str) -> Path:
    return BUNDLED / "pages" / f"{name}.py"


def plain(text: object) -> str:
    """Text for anywhere that Streamlit reads Markdown: labels, help, captions, alerts, metrics and tab names."""
    return _PUNCTUATION.sub(r"\\\g<0>", _STILL_MARKUP.sub("\u2060", " ".join(str(text).split())))


def answer(sentence: str) -> None:
    """The sentence that a page leads with, as plain text."""
    st.header(plain(sentence), anchor=False)


def note(sentence: str) -> None:
    if sentence:
        st.caption(plain(sentence))


def notes(sentences: Sequence[str]) -> None:
    """What must be said of the numbers. Mixed logs need much, so all but the first lines are folded away."""
    shown = max(1, sum(length <= _NOTE_LENGTH for length in accumulate(map(len, sentences))))
    if len(sentences) <= shown + 1:
        note(" ".join(sentences))
        return
    note(" ".join(sentences[:shown]))
    with st.expander(f"{len(sentences) - shown} more notes on these numbers", type="compact"):
        for sentence in sentences[shown:]:
            note(sentence)


def link(name: str, words: str, **parameters: str) -> None:
    """A link to another page."""
    st.page_link(path(name), label=plain(words), icon=":material/arrow_forward:", query_params=parameters)


def kept(key: str) -> dict[str, Any]:
    """The options of a widget whose value lasts from page to page, also where a click or a link set it."""
    if key in st.session_state:  # Streamlit carries over only what was chosen in the widget itself
        st.session_state[key] = st.session_state[key]
    return {"key": key, "persist_state": "session"}


def chip(words: str, key: str, remove: Callable[..., None], *arguments: Any) -> None:
    """A choice that is in force, which a click removes."""
    st.button(plain(words), key, on_click=remove, args=arguments, icon=":material/close:", icon_position="right")


@contextmanager
def progress(words: str) -> Iterator[Callable[[int, int], None]]:
    """A spinner for long work, and a bar once the work says how much is done. It suits `Costs.reporting`."""
    place = st.empty()
    with place.container(), st.spinner(words):
        bar = st.empty()

        def advance(done: int, total: int) -> None:
            if total > 1:
                bar.progress(done / total)

        yield advance
    place.empty()


def figures(*cards: tuple[str, str, str]) -> None:
    """A row of cards, each a label, a value and what the term means, as plain text."""
    with st.container(horizontal=True):
        for label, value, meaning in cards:
            st.metric(plain(label), plain(value), help=plain(meaning) or None, border=True)


def chart(title: str, figure: go.Figure, caption: str = "", **options: Any) -> Any:
    if title:
        st.subheader(plain(title), anchor=False)
    note(caption)
    return st.plotly_chart(
        figure, config={"displayModeBar": False}, **{"key": f"chart_{title}", "alt": title, **options}
    )


@contextmanager
def plotly_loading() -> Iterator[None]:
    """An empty chart, so that the browser loads Plotly while the server works out the first real one."""
    place, hidden = st.sidebar.empty(), {"visible": False}
    blank = go.Figure({"data": [{"type": "bar"}], "layout": {"xaxis": hidden, "yaxis": hidden}}, _validate=False)
    place.plotly_chart(blank, height=10, config={"staticPlot": True})
    yield
    place.empty()


def table(
    frame: pd.DataFrame,
    headings: Mapping[str, str],
    name: str,
    everything: Callable[[], pd.DataFrame] | None = None,
    right: Collection[str] = (),
    **options: Any,
) -> Any:
    """The columns in `headings`, with a CSV download that has every row and every digit.

    Columns that end in `_usd` are shown as money, and those that end in `_share` as percentages. In a frame with
    `unpriced_calls`, a cost that is not known reads "unpriced". Where `frame` is only the top of a longer table,
    `everything` makes the whole for the download. `right` names columns of text that hold numbers.
    """
    shown, config = formatted(frame.head(MAX_TABLE_ROWS), headings)
    config |= {column: st.column_config.TextColumn(headings[column], alignment="right") for column in right}
    event = st.dataframe(shown, column_config=config, hide_index=True, placeholder=NO_VALUE, **options)
    with st.container(horizontal=True, vertical_alignment="center"):
        rights.download_button(
            "Download CSV",
            lambda: _csv(everything() if everything else frame),
            f"{name}.csv",
            "text/csv",
            key=f"download_{name}",
            type="tertiary",
            icon=":material/download:",
        )
        if len(frame) > MAX_TABLE_ROWS:
            note(f"The first {MAX_TABLE_ROWS:,} of {len(frame):,} rows; the download has them all.")
    return event


def needs(sentence: str) -> NoReturn:
    """End a page that lacks its data, saying what it needs."""
    st.info(plain(sentence), icon=":material/info:")
    st.stop()


@contextmanager
def errors() -> Iterator[None]:
    """Show a refusal as a message. A fragment runs alone, so it needs this too: put it under `@rights.fragment`."""
    try:
        yield
    except CostcoreError as error:
        st.error(plain(error), icon=":material/error:")


def _csv(frame: pd.DataFrame) -> bytes:
    return to_csv(frame.to_dict("records"), frame.columns).encode("utf-8-sig")
