from costcore.analysis.totals import totals
from costcore.money import money
from costcore.ui import page
from costcore.ui.filter_bar import usage_page

costs = usage_page("Overview", "Add a usage log.")
page.answer(f"You spent {money(totals(costs)['spend_usd'])}.")
