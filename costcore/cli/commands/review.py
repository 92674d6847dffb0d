"""`costcore review`: a period's cost review, in the terminal or as files to send."""

from dataclasses import replace
from pathlib import Path

import click
import msgspec

from costcore.analysis.cache.diagnosis import diagnosed
from costcore.analysis.review import settings as review_settings
from costcore.analysis.review import summary
from costcore.analysis.review.bills.reconciliation import exchange_rates
from costcore.analysis.review.periods import SPELLINGS, Period, compare, log_period, parse_period, today_in
from costcore.analysis.review.phrases import typed_amount
from costcore.analysis.review.review import REVIEW_BY, Review
from costcore.analysis.review.settings import Basis, Budget, Settings, read_settings
from costcore.analysis.spend.models import with_base_models
from costcore.cli.options import load, reads_logs
from costcore.cli.output import print_csv, print_json, print_table, printable, slices_bar, warn
from costcore.errors import CostcoreError
from costcore.export.review import tables, webhook
from costcore.export.review.document import Document, Table, Text
from costcore.export.review.markdown import markdown_review
from costcore.export.review.sections import short_document_of, summary_of
from costcore.load import Request
from costcore.query.pseudonyms import shown_problems

FAILED = 3  # 1 means no result, and 2 a mistyped command

_BY = {{"user": "person", "format": "tool"}.get(name, name): name for name in REVIEW_BY} | {"user": "user"}
_MAX_WIDTH = 130  # of a table; a wider one is printed as a list


def _budget(_: click.Context, __: click.Parameter, text: str | None) -> Budget | None:
    try:
        return None if text is None else Budget(monthly_usd=typed_amount(text))
    except (CostcoreError, ValueError) as error:
        raise click.BadParameter(str(error)) from None


def _address(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
    try:
        return None if text is None else webhook.checked_address(text)
    except CostcoreError as error:
        raise click.BadParameter(str(error)) from None


@click.command("review")
@click.option("--period", help=f"{SPELLINGS}. Default: --since to --until, or the log's last month.")
@click.option("--against", help="The period to compare with. Default: the one before.")
@click.option(
    "--by", type=click.Choice(list(_BY)), help="What the summary names. Default: what fits the log; never people."
)
@click.option(
    "--basis",
    type=click.Choice(["cash", "usage"]),
    help="Charge back cash, or usage at API prices. Default: cash, once a plan's fee is declared.",
)
@click.option(
    "--webhook", "address", metavar="URL", callback=_address, help="Post the summary there, in Slack's format."
)
@click.option(
    "--settings",
    "settings_file",
    type=click.Path(path_type=Path),
    help="Budgets, thresholds, guards, notes and commitments as YAML. Default: the workspace's review.yaml.",
)
@click.option("--budget", metavar="USD", callback=_budget, help="A monthly budget for all spend.")
@click.option(
    "--out",
    "outs",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Write a .html pack, a .md summary, or a folder with both, CSV and FOCUS. May be repeated.",
)
@click.option(
    "--fail-on",
    multiple=True,
    type=click.Choice(["budget", "forecast", "alert"]),
    help=f"Exit with status {FAILED} if a budget is over, is forecast to be, or there is an alert. May be repeated.",
)
@reads_logs
def command(
    request: Request,
    output_format: str,
    period: str | None,
    against: str | None,
    by: str | None,
    basis: Basis | None,
    address: str | None,
    settings_file: Path | None,
    budget: Budget | None,
    outs: tuple[Path, ...],
    fail_on: tuple[str, ...],
) -> None:
    """Review a period against another: budgets, why spend changed, outcomes, alerts and experiments.

    With --until inside the period, the same days of the other period are compared.
    """
    chosen, other = (text and parse_period(text, today_in(request.tz)) for text in (period, against))
    settings = _settings(request, settings_file, budget)
    if {"budget", "forecast"} & set(fail_on) and not settings.budgets:
        raise CostcoreError("--fail-on has no budget to check. Give --budget, or --settings with budgets.")
    review = replace(
        _review(request, chosen or None, other or None, settings), by=_BY.get(by or ""), chosen_basis=basis
    )
    if outs or output_format != "csv":  # these have findings
        with slices_bar("Following conversations") as progress:
            diagnosed(review.costs.reporting(progress))
    for caveat in summary.caveats(review):
        warn(caveat)
    if review.comparison.log_ends_early and not review.comparison.in_progress:
        warn(f"To compare the same days of each period, add --until {review.comparison.log.last}.")
    for standing in review.budgets:
        if not standing.has_calls:
            warn(standing.sentence)
    if "alert" in fail_on and not summary.alert_sentences(review):
        click.echo(summary.alert_answer(review), err=True)
    for out in outs:
        _write(review, out)
    _print(review, output_format)
    failures = _failures(review, fail_on)
    for failure in failures:
        click.echo(f"failed: {printable(failure)}", err=True)
    if address:
        _post(review, address, may_fail=bool(failures))
    if failures:
        raise click.exceptions.Exit(FAILED)


def _post(review: Review, address: str, may_fail: bool) -> None:
    """A review that failed keeps its own exit status, even if the post fails too."""
    try:
        webhook.post_summary(summary_of(review), address)
        click.echo("Posted the summary to the webhook.", err=True)
    except CostcoreError as error:
        if not may_fail:
            raise
        warn(str(error))


def _settings(request: Request, file: Path | None, budget: Budget | None) -> Settings:
    workspace = request.stored_in()
    if file:
        settings = read_settings(file)
    else:
        settings = workspace.settings(review_settings.NAME, Settings) if workspace else Settings()
    if budget is None:
        return settings
    return msgspec.structs.replace(
        settings, budgets=[budget, *(each for each in settings.budgets if each.scope or each.per != "month")]
    )


def _review(request: Request, period: Period | None, against: Period | None, settings: Settings) -> Review:
    costs = with_base_models(load(request)).filtered(since=None, until=None)
    log = log_period(costs)
    if period is None:
        last = request.until or log.last
        period = Period(request.since, last) if request.since else Period.month_of(min(last, log.last))
    elif request.since:
        costs = costs.ignoring_before(request.since)
    review = Review(
        costs, compare(costs, period, against, request.until), settings, exchange_rates(request.stored_in())
    )
    if review.is_empty:
        raise CostcoreError(
            f"There is no usage in {period.name}, nor in {review.comparison.against.name}. The log covers {log.name}."
        )
    return review


def _write(review: Review, out: Path) -> None:
    from costcore.export import focus
    from costcore.export.review import pack

    makers = {".html": pack.html_pack, ".htm": pack.html_pack, ".md": markdown_review}
    if make := makers.get(out.suffix.lower()):
        files = {out: make(review).encode()}
    elif out.suffix[1:].isalpha() and not out.is_dir():
        raise CostcoreError(f"--out takes a .html file, a .md file or a folder, not {out.name}.")
    else:
        files = {out / f"review{suffix}": makers[suffix](review).encode() for suffix in (".html", ".md")}
        files |= {out / name: content for name, content in pack.csv_files(review).items()}
        files[out / "focus.csv"] = focus.focus_csv(review.current, review.basis == "cash").encode()
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        raise CostcoreError(f"{out} cannot be written: {error.strerror}.") from None
    click.echo(f"Wrote {out}", err=True)


def _print(review: Review, output_format: str) -> None:
    if output_format == "json":
        sides = {"period": review.comparison.current, "against": review.comparison.previous}
        print_json(
            {
                **sides,
                "in_progress": review.comparison.in_progress,
                "headline": summary.headline(review),
                "bridge": review.bridge,
                "driver": review.driver,
                "totals": review.totals | {"cash_usd": review.payment.cash_usd},
                "answers": dict(summary.answers(review)),
                "tables": {table.name: list(table.rows) for table in tables.all_tables(review)},
                "caveats": summary.caveats(review),
                "problems": shown_problems(review.costs),
            }
        )
    elif output_format == "csv":
        bridge = review.bridge
        steps = {"previous": bridge.previous_usd, **bridge.effects, "current": bridge.current_usd}
        print_csv([{"step": name, "amount_usd": amount} for name, amount in steps.items()], ["step", "amount_usd"])
    else:
        _print_document(short_document_of(review))


def _print_document(document: Document) -> None:
    opening = document.summary
    click.echo(printable(f"{opening.headline} {opening.cause}".strip()))
    for question, answer in opening.answers:
        click.echo(f"\n{question}\n  {printable(answer)}")
    if opening.attention:
        click.echo("\nWorth a look" + "".join(f"\n  {printable(line)}" for line in opening.attention))
    for section in document.sections:
        click.echo(f"\n{printable(section.title)}")
        for part in (Text(section.answer), *section.parts):
            if isinstance(part, Table):
                _print_rows(part)
            elif isinstance(part, Text):
                click.echo("".join(f"  {printable(line)}\n" for line in part.text.splitlines()), nl=False)


def _print_rows(table: Table) -> None:
    rows = replace(table, shown=len(table.rows)).cells()
    if sum(max(len(row[name]) for row in rows) + 2 for name in table.headings) <= _MAX_WIDTH:
        print_table(table.rows, table.headings)
        return
    first, *others = table.headings
    for row in rows:
        click.echo(f"  - {printable(row[first])}")
        click.echo("".join(f"      {table.headings[name]}: {printable(row[name])}\n" for name in others), nl=False)


def _failures(review: Review, fail_on: tuple[str, ...]) -> list[str]:
    failing = {"budget": ["over"], "forecast": ["over", "at risk"]}
    statuses = {status for reason in fail_on for status in failing.get(reason, [])}
    failures = [standing.sentence for standing in review.budgets if standing.status in statuses]
    return failures + (summary.alert_sentences(review) if "alert" in fail_on else [])
