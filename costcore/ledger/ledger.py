"""The ledger: every call once, as a view in a database of its own."""

import os
import time
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module

from costcore.calls import Call, Problem
from costcore.ledger import loading
from costcore.ledger.identity.copies import table_of_copies
from costcore.ledger.overlap_choices import Overlap
from costcore.ledger.schema import LOGGED_DIMENSIONS, TYPES, with_default
from costcore.ledger.scratch import disk_errors, scratch_folder
from costcore.ledger.sources import Imported, Source, Tags, problems_of, restated_rows, sources_of
from costcore.ledger.sql import ROWS_A_GROUP, Connection, connect, create_table, parquet, write_parquet
from costcore.readers.parallel.spool import Spool
from costcore.readers.reader import Progress, Reading
from costcore.readers.sources.files import File

IS_A_ROW = "step = 0 AND kind NOT IN ('uncharged', 'stated')"  # as people count the rows of a log

# Totals need none of these, and a report that does not group by them is quicker without.
_DETAILS = {*LOGGED_DIMENSIONS, "tags", "latency_ms", "score", "output_after_cancel", "previous_id", "miss_reason"}
_DETAILS |= {"missed_tokens", "book_version", "pieces", "quota_5h", "quota_week"}
_DETAILS -= {"model", "service_tier", "region"}
# Whether these are needed shows only once the files are read.
_FOR_SESSION_TOTALS = {"session", "request", "latency_ms", "previous_id"}
_FOR_CURSOR = {"tags"}  # its tag `billing` tells cash from a plan's allowance
_MAX_SPOOL_IN_MEMORY = 2**29


class Database:
    """A connection that spills to a temporary folder."""

    def __init__(self) -> None:
        self.scratch = scratch_folder()
        self.folder = self.scratch.path
        self._connection: Future[Connection] | None = None

    def open_in_background(self) -> "Future[Connection]":
        """Importing DuckDB holds Python's lock, so it is done here. Connecting does not."""
        if self._connection is None:
            import_module("duckdb")
            background = ThreadPoolExecutor(1)
            self._connection = background.submit(connect, self.folder / "spill")
            background.shutdown(wait=False)
        return self._connection

    @property
    def connection(self) -> Connection:
        return self.open_in_background().result()


def now() -> int:
    return time.time_ns() // 1000


@dataclass
class Ledger:
    """`entries` has every stored row, `copies` the entries that restate another, and `counted` the rest.

    A row's `entry` is its number. In a workspace it never changes, and is never given to another row.
    """

    connection: Connection
    sources: list[Source]
    entries: str
    copies: str | None = None
    added: str | None = None  # rows that count in place of some of the copies; each `entry` is below 0, and a hash
    folders: tuple[object, ...] = field(default=(), repr=False)  # the temporary ones that must outlast the ledger
    overlaps: list[Overlap] = field(default_factory=list)
    imported: Imported | None = None  # what was read in order to open it
    notice: str | None = None  # of something that was done to the workspace, such as a migration

    @property
    def counted(self) -> str:
        rows = f"(FROM {self.entries} ANTI JOIN {self.copies} USING (entry))" if self.copies else self.entries
        return f"(FROM {rows} UNION ALL BY NAME FROM {self.added})" if self.added else rows

    @cached_property
    def threaded(self) -> str:
        """`counted`, where each chain of `previous_response_id` is one session."""
        with self.connection.cursor() as cursor:
            if not cursor.execute(f"SELECT 1 FROM {self.entries} WHERE previous_id IS NOT NULL LIMIT 1").fetchall():
                return self.counted
            _find_chains(cursor, f"(SELECT * REPLACE ({_as_logged('id')} AS id) FROM {self.counted})")
        return f"""(
            SELECT calls.* REPLACE (coalesce(calls.session, chains.session) AS session)
            FROM {self.counted} AS calls LEFT JOIN chains ON chains.id = {_as_logged("calls.id")})"""

    @property
    def changing_columns(self) -> list[str]:
        """Those that can have another value for the same `entry` after a later change to the workspace."""
        chained = ["session"] if self.threaded != self.counted else []
        return sorted({*loading.tagged_fields(self.sources), *chained})

    @property
    def problems(self) -> list[Problem]:
        return problems_of(self.sources)

    def rows_by_source(self) -> dict[int, tuple[int, int]]:
        """For each source, the rows that count and the rows that are copies."""
        tally = "SELECT source, count(*) FROM {} WHERE {} GROUP BY ALL"
        with self.connection.cursor() as cursor:
            stored, counted = (
                dict(cursor.execute(tally.format(rows, IS_A_ROW)).fetchall()) for rows in (self.entries, self.counted)
            )
        return {source: (counted.get(source, 0), rows - counted.get(source, 0)) for source, rows in stored.items()}


def read_ledger(
    files: list[File],
    progress: Progress | None = None,
    only: Collection[str] | None = None,
    with_pieces: bool = False,
    tags: Tags | None = None,
    on_start: Callable[[], object] = lambda: None,
) -> Ledger:
    """Read files afresh, storing nothing. With `only`, the ledger holds what totals need and those dimensions."""
    from costcore.readers.parallel.jobs import Detail  # opening a workspace needs none of the readers
    from costcore.readers.parallel.workers import read_files

    database, imported = Database(), now()
    wanted = None if only is None else {name.partition(".")[0] for name in only}
    if wanted and "session" in wanted:
        wanted.add("previous_id")
    dimensions = None if wanted is None else frozenset(wanted & _DETAILS)
    unwanted = frozenset(() if wanted is None else _DETAILS - wanted - _FOR_SESSION_TOTALS - _FOR_CURSOR)
    detail = Detail(os.urandom(16).hex(), dimensions, with_pieces, unwanted)
    spool = read_files(
        files, database.folder, progress, detail, on_start=lambda: (database.open_in_background(), on_start())
    )
    sources = sources_of(spool.logs, 0, imported, tags or {})
    connection = database.connection
    with disk_errors():
        stored = _loaded(database, spool, sources, _columns_needed(spool, wanted))
        connection.execute(f"CREATE VIEW entries AS FROM {loading.with_source_tags(connection, stored, sources)}")
        restating = table_of_copies(connection, "copies", "entries", sources)
    ledger = Ledger(connection, sources, "entries", restating, folders=(database.scratch,))
    is_copy = f"entry IN (FROM {restating})" if restating else "false"
    tally = f"SELECT count(*), count(*) FILTER ({is_copy}) FROM entries WHERE {IS_A_ROW}"
    rows, merged = connection.execute(tally).fetchall()[0]
    ledger.imported = Imported(sources, added=rows - merged, merged=merged + restated_rows(sources))
    return ledger


def _columns_needed(spool: Spool, wanted: set[str] | None) -> set[str]:
    columns = set(TYPES)
    if wanted is not None:
        if any(log.reading.has_session_totals or log.reading.states_totals for log in spool.logs):
            wanted = wanted | _FOR_SESSION_TOTALS
        if any(log.reading.format == "Cursor" for log in spool.logs):
            wanted = wanted | _FOR_CURSOR
        columns -= _DETAILS - wanted
    return columns & (spool.fields | loading.ALWAYS_LOADED)


def _loaded(database: Database, spool: Spool, sources: list[Source], columns: set[str]) -> str:
    connection = database.connection
    rows = loading.spooled_rows(connection, spool, sources, columns)
    size = sum(path.stat().st_size for path in spool.paths)
    with loading.streaming(connection):
        if size < _MAX_SPOOL_IN_MEMORY / (8 if "pieces" in columns else 1):
            connection.execute(f"ATTACH ':memory:' AS loaded (ROW_GROUP_SIZE {ROWS_A_GROUP})")
            connection.execute(f"CREATE TABLE loaded.stored AS {rows}")
            source, entry = "loaded.stored", "rowid AS entry"
        else:
            write_parquet(connection, rows, database.folder / "stored.parquet")
            source, entry = parquet([database.folder / "stored.parquet"]), "file_row_number AS entry"
    for path in spool.paths:
        path.unlink()
    return f"({loading.with_all_columns(source, columns, entry)})"


def ledger_of_calls(calls: Iterable[Call], connection: "Connection | None" = None) -> Ledger:
    """A ledger of calls made in code, taken as they are. One with no time is dated now, and marked."""
    connection = connection or connect()
    create_table(connection, "given", TYPES, list(calls))
    special = {"time": f"coalesce(time, {now()})", "undated": "time IS NULL", "id": "coalesce(id, rowid::VARCHAR)"}
    columns = ", ".join(f'{special.get(name) or with_default(name)} AS "{name}"' for name in TYPES)
    connection.execute(f"CREATE OR REPLACE VIEW entries AS SELECT {columns}, rowid AS entry FROM given")
    return Ledger(connection, [Source(0, Reading("calls"))], "entries")


def _as_logged(identity: str) -> str:
    """Without what the ledger has added to a weak id."""
    return f"if({identity}[1] = '~', {identity}, split_part({identity}, '~', 1))"


def _find_chains(cursor: Connection, calls: str) -> None:
    """Point each response at its chain's first, doubling the distance jumped in every round."""
    cursor.execute(f"""
        CREATE OR REPLACE TABLE links AS
        SELECT id, previous_id AS root FROM {calls} WHERE previous_id IS NOT NULL AND step = 0""")
    for _ in range(24):  # enough for a chain of 16 million, and the end for one that loops
        moved = cursor.execute("""
            UPDATE links SET root = earlier.root FROM links AS earlier
            WHERE links.root = earlier.id AND links.root != earlier.root""").fetchall()
        if not moved[0][0]:
            break
    cursor.execute(f"""
        CREATE OR REPLACE TABLE chains AS
        WITH members AS (FROM links UNION SELECT root, root FROM links)
        SELECT id, any_value(session) AS session FROM (
            SELECT id, coalesce(min(session) OVER (PARTITION BY root), root) AS session
            FROM members LEFT JOIN (SELECT id, session FROM {calls} WHERE step = 0) USING (id))
        GROUP BY id;
        DROP TABLE links""")
