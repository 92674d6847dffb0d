import streamlit as st

from costcore.analysis.data.samples import factor_in_words, without_sums
from costcore.analysis.profile.parts import labelled
from costcore.analysis.profile.sessions import session_count
from costcore.analysis.profile.stacks import pieces
from costcore.analysis.profile.summary import profile_in_words, whole_in_words
from costcore.analysis.spend.caveats import caveats
from costcore.analysis.spend.totals import totals
from costcore.ui.common import page, session
from costcore.ui.common.filter_bar import usage_page
from costcore.ui.data.databases import say_what_is_sampled
from costcore.ui.sessions.across import show_parts
from costcore.ui.sessions.address import TAB_KEY, TABS, chosen_session
from costcore.ui.sessions.listing import show_list
from costcore.ui.sessions.now import show_running_sessions
from costcore.ui.sessions.one_session import show_session

if session.all_costs() is None:  # a running session needs no import
    show_running_sessions()
costs = usage_page("Sessions", "This page needs a log with one call to a row, such as Claude Code's or Codex's.")
show_running_sessions()
if not any(totals(costs).values()):
    page.needs("No usage matches. Widen the filter, or add a log with token counts on the Data page.")

headline = st.container()
say_what_is_sampled(costs, "This page", factor_in_words)
costs = without_sums(costs)
described, whole = costs, whole_in_words(totals(costs))
with page.progress("Following each piece of context…") as progress:
    pieces(costs.reporting(progress))
if session_count(costs):
    wanted = chosen_session()
    parts, listed, one = st.tabs(TABS, key=TAB_KEY, on_change="rerun")
    if parts.open:
        with parts:
            show_parts(costs)
    elif listed.open:
        with listed:
            show_list(costs)
    elif one.open:
        with one:
            described, whole = show_session(costs, wanted), "this session"
else:
    show_parts(costs)
    page.note("A log with a session id on each call also gets a list of sessions, and each session call by call.")

with headline:
    page.answer(profile_in_words(labelled(described), whole))
    page.notes(caveats(described, totals(described)))
