"""The Streamlit entry. A callable, unlike a script, also runs for deep links, so no page escapes the access check."""

import streamlit as st

from costcore.ui.navigation import render

app = st.App(render)
