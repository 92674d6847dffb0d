import streamlit as st

from costcore.analysis import shares
from costcore.analysis.caveats import caveats
from costcore.analysis.dimensions import days_covered, dimensions_present
from costcore.analysis.summary import headline, key_figures
from costcore.analysis.totals import is_unreported, totals
from costcore.calls import BUCKETS
from costcore.charts import spend
from costcore.ledger.columns import dimension_label
from costcore.money import money
from costcore.ui import page, session, upload
from costcore.ui.filter_bar import usage_page
from costcore.ui.findings import show_findings
from costcore.ui.unpriced import offer_a_price
from costcore.ui.welcome import welcome

if session.all_costs() is None:
    welcome()
costs = usage_page("Overview", "Add a usage log.")
upload.import_outcome()
total, days = totals(costs), days_covered(costs)
if days is None:
    if total["billed_usd"]:
        page.answer(f"Your bills add up to {money(total['billed_usd'])}.")
    page.needs("No usage matches. Widen the filter, or add a log with token counts on the Data page.")

page.answer(headline(total, *days))
page.figures(*key_figures(total))
if notes := caveats(costs, total):
    with st.container(horizontal=True, vertical_alignment="center"):
        page.note(" ".join(notes))
        offer_a_price(costs)

if total["spend_usd"]:
    period = shares.period_for(*days)
    page.chart("Spend over time, by bucket", spend.spend_over_time(shares.over_time(costs, period), period))

findings = st.container()

if total["calls"]:
    missing = [title.lower() for bucket, title in BUCKETS.items() if is_unreported(total, bucket)]
    page.chart(
        "Share of tokens against share of dollars",
        spend.tokens_against_dollars(shares.tokens_and_dollars(total)),
        "Fresh input is sent at full price; a cache write stores a prompt's start, and a cache read reuses it. "
        "Reasoning is output that you do not see."
        + (f" Not reported by these logs: {', '.join(missing)}." if missing else ""),
    )

present = dimensions_present(costs)
tops = ["model", *[name for name in ("feature", "project", "user") if name in present][:1]]
for column, name in zip(st.columns(len(tops)), tops, strict=True):
    with column:
        figure = spend.spend_by_name(shares.ranked(costs, name, 7), legend=False)
        page.chart(f"Top {dimension_label(name).lower()}s", figure)

# Findings take the longest, so they are worked out last and drawn into their place above.
if total["cost_usd"]:
    with findings:
        show_findings(costs)
