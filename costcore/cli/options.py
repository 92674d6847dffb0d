"""The options that the analysis commands share, and opening what they name."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from functools import wraps
from pathlib import Path
from typing import IO, Any

import click

from costcore.calls import Problem
from costcore.cli.output import printable, warn
from costcore.ledger.overlap_choices import CHOICES, UNTIL_CHOSEN
from costcore.load import Request, open_costs
from costcore.locations import WORKSPACE_VARIABLE
from costcore.query.costs import Costs
from costcore.readers.reader import Progress
from costcore.readers.sources.databases.address import is_address, parse_address
from costcore.readers.sources.owners import parse_tags
from costcore.readers.tables.mapping import Mappings, parse_mapping
from costcore.yamlfiles import load_yaml

Command = Callable[..., None]

_PROBLEMS_SHOWN = 10
_MAP_HELP = "Say what a table's column holds: input=TokensIn, model=gpt-5, input_includes_cache=yes. May be repeated."
_SUM_BY_HELP = "What else a large database keeps apart in its sums, such as user,tenant."
_OVERLAP_HELP = "What to count where a provider's export and other sources cover the same days."


def day_option(name: str, help: str) -> Callable[[Command], Command]:
    def as_date(_: click.Context, __: click.Parameter, value: datetime | None) -> date | None:
        return value.date() if value else None

    spellings = click.DateTime(["%Y-%m-%d", "%Y%m%d", "%Y/%m/%d"])
    return click.option(name, type=spellings, metavar="YYYY-MM-DD", callback=as_date, help=help)


def reads_sources(command: Command) -> Command:
    """Give a command PATHS, among which may be databases, as its arguments `paths`, `databases` and `sum_by`."""

    @click.argument("paths", nargs=-1, type=click.Path())
    @click.option("--table", help="The table or view to read, where a PATH is a database's address.")
    @click.option("--sum-by", default="", metavar="NAMES", help=_SUM_BY_HELP)
    @wraps(command)
    def with_sources(paths: tuple[str, ...], table: str | None, sum_by: str, **options: Any) -> None:
        databases = tuple(parse_address(path, table) for path in paths if is_address(path))
        if table and not databases:
            raise click.UsageError("--table goes with the address of a database, such as postgresql://host/database.")
        files = tuple(Path(path) for path in paths if not is_address(path))
        names = tuple(name.strip() for name in sum_by.split(",") if name.strip())
        command(paths=files, databases=databases, sum_by=names, **options)

    return with_sources


paths_argument = click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv"], case_sensitive=False),
    default="table",
    help="How to print the result.",
)
workspace_option = click.option(
    "--workspace",
    type=click.Path(path_type=Path, file_okay=False),
    envvar=WORKSPACE_VARIABLE,
    help=f"Import PATHS into this workspace, then read it. Also {WORKSPACE_VARIABLE}.",
)
pricebook_option = click.option(
    "--pricebook",
    "pricebooks",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A price book of your own. May be repeated; a later one wins.",
)
tag_option = click.option(
    "--tag",
    "tags",
    multiple=True,
    metavar="NAME=VALUE",
    callback=lambda _, __, pairs: tuple(parse_tags(pairs).items()),
    help="Give these files a tag: user=alice, or user={folder} for each folder's name. May be repeated.",
)
as_of_option = day_option("--as-of", "The date whose prices apply to calls that have no date. Default: their import.")


def reads_logs(command: Command) -> Command:
    """Give a command the common options, as its arguments `request` and `output_format`."""

    @reads_sources
    @format_option
    @day_option("--since", "The first day to include.")
    @day_option("--until", "The last day to include.")
    @click.option("--tz", default="UTC", show_default=True, help="The time zone of days, such as Europe/Berlin.")
    @as_of_option
    @pricebook_option
    @workspace_option
    @click.option("--pseudonyms", is_flag=True, help="Replace the names of people and tenants by pseudonyms.")
    @click.option("--map", "pairs", multiple=True, metavar="FIELD=COLUMN", help=_MAP_HELP)
    @tag_option
    @click.option("--mapping", type=click.File("rb"), help="A mappings.yaml, such as a workspace's.")
    @click.option("--overlap", type=click.Choice(CHOICES), help=_OVERLAP_HELP)
    @wraps(command)
    def with_request(pairs: tuple[str, ...], mapping: IO[bytes] | None, **options: Any) -> None:
        saved = load_yaml(mapping.read(), Mappings, mapping.name).tables if mapping else []
        options["mappings"] = (*saved, *([parse_mapping(pairs)] if pairs else []))
        command(request=Request(**{name: options.pop(name) for name in Request.__dataclass_fields__}), **options)

    return with_request


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(desc="Reading", unit="B", unit_scale=True, delay=0.5, leave=False) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance


def warn_of_problems(problems: list[Problem]) -> None:
    for problem in problems[:_PROBLEMS_SHOWN]:
        place = f"{problem.file}, line {problem.line}" if problem.line else problem.file
        warn(f"{place}: {problem.reason}")
    if len(problems) > _PROBLEMS_SHOWN:
        warn(
            f"There are {len(problems) - _PROBLEMS_SHOWN:,} more problems. `costcore report --format json` lists them."
        )


def load(request: Request, only: Collection[str] | None = None, with_pieces: bool = False) -> Costs:
    """Open the request's calls, with progress and problems on standard error."""
    with progress_bar() as progress:
        costs = open_costs(request, progress, only, with_pieces)
    for notice in (costs.ledger.notice or "").splitlines():
        click.echo(printable(notice), err=True)
    if (imported := costs.ledger.imported) and imported.sources and request.workspace:
        click.echo(imported.sentence, err=True)
    warn_of_problems(costs.ledger.problems)
    for overlap in costs.ledger.overlaps:
        if overlap.choice is None:
            warn(f"{overlap.finding} {UNTIL_CHOSEN}; choose with --overlap {'|'.join(CHOICES)}.")
    return costs
