"""`costcore profile`: cost by what filled the context."""

from decimal import Decimal

import click

from costcore.analysis.profile.names import PARTS
from costcore.analysis.profile.parts import LABELS, Row, column_named, profile
from costcore.analysis.profile.summary import profile_in_words, whole_in_words
from costcore.analysis.profile.unlogged import unlogged_estimate
from costcore.analysis.spend.caveats import caveats
from costcore.analysis.spend.totals import totals
from costcore.cli.options import load, reads_logs
from costcore.cli.output import print_csv, print_json, print_table, printable, slices_bar, warn
from costcore.errors import CostcoreError
from costcore.ledger.schema import TAG_PREFIX
from costcore.load import Request
from costcore.query.dimensions import DIMENSIONS, PERIODS, dimension_label
from costcore.query.pseudonyms import shown_problems

_ROWS_SHOWN = 40
_THREAD_COLUMNS = ("session", "subagent", "stage", "pieces")
_BY_HELP = f"What to group by: {', '.join(LABELS)}, or any dimension of `report`."


@click.command("profile")
@click.option("--by", default="part,tool", show_default=True, help=_BY_HELP)
@reads_logs
def command(request: Request, output_format: str, by: str) -> None:
    """Print what filled the context in PATHS, or in the workspace, and what it cost to carry."""
    typed = {column_named(name): name.strip() for name in by.split(",") if name.strip()}
    needed = None if request.stored_in() else [*typed, *_THREAD_COLUMNS]  # a workspace keeps the work for its pages
    costs = load(request, only=needed, with_pieces=True)
    with slices_bar("Following each piece of context") as progress:
        rows, total = profile(costs.reporting(progress), list(typed)), totals(costs)
    for name in typed:
        if name.startswith(TAG_PREFIX) and rows and all(row[name] is None for row in rows):
            known = ", ".join((*LABELS, *PERIODS, *DIMENSIONS))
            raise CostcoreError(f"No call has a dimension or tag called {typed[name]}. Choose from: {known}.")
    for caveat in caveats(costs, total):
        warn(caveat)
    rows = [{typed.get(name, name): value for name, value in row.items()} for row in rows]
    sums = {"tokens": sum(row["tokens"] for row in rows), "cost_usd": total["cost_usd"]}
    if output_format == "json":
        sums |= {name: total[name] for name in ("calls", "unpriced_calls", "unknown_usage_calls")}
        sums["unlogged_estimate_usd"] = unlogged_estimate(costs)
        print_json({"totals": sums, "rows": rows, "problems": shown_problems(costs)})
    elif output_format == "csv":
        print_csv(rows, [*typed.values(), *sums])
    elif not rows:
        click.echo("No call with token usage matches.")
    else:
        sentence = profile_in_words(profile(costs, ("part", "kind", "tool")), whole_in_words(total))
        click.echo(f"{printable(sentence)}\n")
        _print_rows(rows, sums, list(typed.values()), total["unpriced_calls"] > 0)


def _print_rows(rows: list[Row], sums: Row, by: list[str], has_unpriced: bool) -> None:
    shown: list[Row] = [row | ({"part": PARTS.get(row["part"], row["part"])} if "part" in row else {}) for row in rows]
    if by:
        blank: Row = dict.fromkeys(by, "")
        shown, rest = shown[:_ROWS_SHOWN], shown[_ROWS_SHOWN:]
        if rest:
            others = {name: sum(row[name] for row in rest) for name in sums}
            shown.append(blank | others | {by[0]: f"{len(rest):,} more (see --format csv)"})
        shown.append(blank | sums | {by[0]: "Total"})
    whole: Decimal = sums["cost_usd"]
    for row in shown:
        row["cost_share"] = row["cost_usd"] / whole if whole else None
        if row["tokens"] and not row["cost_usd"] and has_unpriced:
            row |= {"cost_usd": "unpriced", "cost_share": None}
    headings = {name: dimension_label(name) for name in by}
    print_table(shown, headings | {"tokens": "Tokens billed", "cost_usd": "Cost", "cost_share": "Share"})
