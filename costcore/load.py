"""From paths or a workspace to priced calls: the one way in for the command line, the library and the dashboard."""

from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from pathlib import Path

from costcore.calls import Call
from costcore.errors import CostcoreError
from costcore.ledger.ledger import Database, Ledger, read_ledger
from costcore.ledger.overlap import without_overlap
from costcore.ledger.overlap_choices import Choice, OverlapChoices
from costcore.ledger.scratch import scratch_folder
from costcore.ledger.session_totals import without_listed_calls
from costcore.ledger.sources import Source
from costcore.ledger.workspace import Workspace
from costcore.locations import WORKSPACE_DATABASES, user_workspace
from costcore.pricing.prices import Prices
from costcore.query.costs import Costs
from costcore.query.filters import Filters
from costcore.query.naming import with_names
from costcore.query.plans import flat_plan_sql
from costcore.query.priced_ledger import PricedLedger
from costcore.readers.reader import Progress, Reading
from costcore.readers.sources.databases.address import Address
from costcore.readers.sources.files import File, find_files, with_mappings
from costcore.readers.sources.owners import tags_by_origin
from costcore.readers.tables.mapping import ColumnMapping
from costcore.wording import listed


@dataclass(frozen=True)
class Request:
    """With paths and no workspace, the paths are read afresh and nothing is stored."""

    paths: tuple[Path, ...] = ()
    workspace: Path | None = None
    pricebooks: tuple[Path, ...] = ()
    since: date | None = None
    until: date | None = None
    tz: str = "UTC"
    as_of: date | None = None
    pseudonyms: bool = False
    mappings: tuple[ColumnMapping, ...] = ()
    overlap: Choice | None = None
    tags: tuple[tuple[str, str], ...] = ()  # for the calls of these paths that lack a value of their own
    databases: tuple[Address, ...] = ()  # these count as paths
    sum_by: tuple[str, ...] = ()  # what their sums keep apart, beside the usual dimensions

    def stored_in(self) -> Workspace | None:
        if not self.workspace and (self.paths or self.databases):
            return None
        return Workspace(self.workspace or user_workspace())

    def prices(self) -> Prices:
        return prices_of(self.stored_in(), self.pricebooks)


def prices_of(workspace: Workspace | None, pricebooks: Iterable[Path] = ()) -> Prices:
    return Prices.from_files(pricebooks, stored=workspace.books() if workspace else ())


def open_costs(
    request: Request, progress: Progress | None = None, only: Collection[str] | None = None, with_pieces: bool = False
) -> Costs:
    """With `only`, the result need answer no more than totals by those dimensions."""
    filters = Filters(request.since, request.until, request.tz)
    workspace = request.stored_in()
    if request.databases and not workspace:  # a database's calls are kept in a workspace, if only for this run
        scratch = scratch_folder()
        costs = open_costs(replace(request, workspace=scratch.path), progress, only, with_pieces)
        costs.ledger.folders += (scratch,)
        return costs
    prices = cache(request.prices)
    with ThreadPoolExecutor(1) as meanwhile:  # the books load while workers read
        if workspace:
            (database := Database()).open_in_background()  # while the files are listed
            meanwhile.submit(prices)
        files = with_mappings(find_files(request.paths), request.mappings)
        tags = tags_by_origin(files, dict(request.tags), request.paths)
        notice = None
        if workspace and not (request.paths or request.workspace or workspace.manifest().sources):
            files, notice = _agents_logs()
        if workspace and not notice:
            imported = workspace.add(files, progress, database, tags) if files else None
            workspace.read_again(progress, database)
            fetched = _update_databases(workspace, request, prices(), only or ())
            ledger = workspace.ledger(database)
            ledger.imported = imported
            ledger.notice = "\n".join(filter(None, [ledger.notice, *fetched])) or None
        else:
            needed = None if request.pseudonyms or workspace else only
            ledger = read_ledger(files, progress, needed, with_pieces, tags, lambda: meanwhile.submit(prices))
            ledger.notice = notice
    if not any(source.reading.format and not source.reading.refusal for source in ledger.sources):
        raise CostcoreError(_why_empty(request, workspace, ledger.sources))
    costs = priced(ledger, prices(), workspace, request.as_of, request.overlap, keep=only is None and not notice)
    return with_names(costs, workspace, request.pseudonyms).filtered(**vars(filters))


def priced(
    ledger: Ledger,
    prices: Prices,
    workspace: Workspace | None,
    as_of: date | None = None,
    overlap: Choice | None = None,
    keep: bool = True,
) -> Costs:
    """Every call once, priced. Where sources overlap, what `overlap` says counts, or else what the workspace says.

    With `keep`, the work is kept in the workspace's cache, where commands and pages find each other's.
    """
    choices = workspace.settings("overlap", OverlapChoices) if workspace else OverlapChoices()
    folder = workspace.cache_folder if workspace and keep else None
    ledger = without_listed_calls(ledger)
    ledger = without_overlap(ledger, choices, overlap, flat_plan_sql(workspace, ledger.sources))
    return Costs(PricedLedger(ledger, prices, as_of, folder))


def costs_of_fetched(calls: Mapping[str, list[Call]], prices: Prices) -> Costs:
    """Calls that are only looked at, by the name of their source. They are cleaned of text as stored ones are."""
    scratch = scratch_folder()
    workspace = Workspace(scratch.path)
    for name, fetched in calls.items():
        workspace.replace_calls(name, Reading(name, format=name), fetched)
    ledger = workspace.ledger()
    ledger.folders += (scratch,)
    return Costs(PricedLedger(ledger, prices))


def _update_databases(workspace: Workspace, request: Request, prices: Prices, by: Collection[str]) -> list[str]:
    """Returns what to tell the user of them."""
    if not (request.databases or (workspace.folder / WORKSPACE_DATABASES).exists()):
        return []
    from costcore.databases.refresh import Wishes
    from costcore.databases.update import update

    return update(
        workspace, request.databases, prices, Wishes(request.sum_by, request.mappings, request.tz, request.tags), by
    )


def _agents_logs() -> tuple[list[File], str | None]:
    """What to read when there is no path and nothing in the workspace, and a sentence that says so."""
    from costcore.readers.sources.agent_folders import agent_folders, agent_logs

    logs = {agent: found for agent in agent_folders() if (found := list(agent_logs([agent])))}
    if not logs:
        return [], None
    notice = (
        f"The workspace is empty, so this is from the logs of {listed(list(logs))} on this machine. Nothing is stored."
    )
    return [file for found in logs.values() for file in found], notice


def _why_empty(request: Request, workspace: Workspace | None, sources: list[Source]) -> str:
    if sources:
        refusals = [f"\n  {source.name}: {source.reading.refusal}" for source in sources[:10]]
        return f"No file could be read:{''.join(refusals)}"
    if workspace and not request.paths:
        return f"The workspace {workspace.folder} is empty. Give a log file or folder."
    return f"There are no files in {', '.join(map(str, request.paths))}."
