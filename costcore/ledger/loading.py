"""The SQL that takes a spool to ledger rows."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from costcore.ledger.schema import DEFAULTS, TAG_PREFIX, TYPES, with_default
from costcore.ledger.sources import Source
from costcore.ledger.sql import Connection, create_table, digest, file_list
from costcore.readers.parallel.spool import MAX_BLOCK_BYTES, Spool

# What `spooled_rows` reads or fills in itself, whichever fields the calls have.
ALWAYS_LOADED = frozenset(("id", "source", "line", "time", "undated"))


@contextmanager
def streaming(connection: Connection) -> Iterator[None]:
    """While a spool is loaded. DuckDB takes one for smaller than the list of its pieces, and would hash all of it."""
    connection.execute("SET disabled_optimizers = 'build_side_probe_side'")
    try:
        yield
    finally:
        connection.execute("RESET disabled_optimizers")


def spooled_rows(
    connection: Connection, spool: Spool, sources: Sequence[Source], columns: Collection[str] = tuple(TYPES)
) -> str:
    """A query for the spool's calls. `sources` are in the order of `spool.logs`."""
    if not spool.paths:
        return no_rows()
    ranges = [
        {"range_number": number, "number": source.number, "lines_before": lines, "imported": source.imported}
        for log, source in zip(spool.logs, sources, strict=True)
        if not log.reading.refusal
        for number, lines in log.ranges
    ]
    names = ("range_number", "number", "lines_before", "imported")
    create_table(connection, "ranges", dict.fromkeys(names, "BIGINT"), ranges)
    special = {
        "source": "number",
        "line": "coalesce(line, 0) + lines_before",
        "time": "coalesce(time, imported)",
        "undated": "time IS NULL OR coalesce(undated, false)",
    }
    if any(log.lacks_ids for log in spool.logs):
        special["id"] = f"if(id[1] = '~', concat('~', number, '-', {special['line']}, '-', id[2:]), id)"
    spooled = [name for name in TYPES if name in columns and name in spool.fields | ALWAYS_LOADED]
    values = DEFAULTS | {name: with_default(name) for name in spooled} | special
    selected = ", ".join(f'{values[name]} AS "{name}"' for name in TYPES if name in columns)
    return f"SELECT {selected} FROM ({_spooled(spool.paths, spooled)}) JOIN ranges ON source = range_number"


def _spooled(paths: Sequence[Path], columns: Sequence[str]) -> str:
    lists = [name for name in columns if name != "source"]
    types = ", ".join(f"'{name}': '{TYPES[name]}[]'" for name in lists)
    return f"""
        SELECT source, {", ".join(f'unnest("{name}") AS "{name}"' for name in lists)}
        FROM read_json({file_list(paths)}, format = 'newline_delimited', columns = {{'source': 'BIGINT', {types}}},
            hive_partitioning = false, maximum_object_size = {MAX_BLOCK_BYTES})"""


def no_rows() -> str:
    return f"{with_all_columns('(SELECT 1)', ())} WHERE false"


def with_all_columns(relation: str, present: Collection[str], *others: str) -> str:
    columns = (f'"{name}"' if name in present else f'{DEFAULTS[name]} AS "{name}"' for name in TYPES)
    return f"SELECT {', '.join((*columns, *others))} FROM {relation}"


def with_source_tags(connection: Connection, entries: str, sources: Sequence[Source]) -> str:
    """The rows, each with its source's tags where it has no value of its own."""
    fields = tagged_fields(sources)
    if not fields:
        return entries
    rows = []
    for source in (source for source in sources if source.tags):
        own = {name.removeprefix(TAG_PREFIX): text for name, text in source.tags.items() if name.startswith(TAG_PREFIX)}
        rows.append({"number": source.number, **source.tags, "tags": own or None})
    table = f"source_tags_{digest(rows)}"
    create_table(connection, table, {"number": "BIGINT", **{name: TYPES[name] for name in fields}}, rows)
    filled = {name: f'coalesce(logged."{name}", given."{name}")' for name in fields}
    if "tags" in fields:
        filled["tags"] = "if(given.tags IS NULL, logged.tags, map_concat(given.tags, coalesce(logged.tags, MAP {})))"
    replaced = ", ".join(f'{value} AS "{name}"' for name, value in filled.items())
    return f"""(
        SELECT logged.* REPLACE ({replaced})
        FROM (FROM {entries}) AS logged LEFT JOIN {table} AS given ON logged.source = given.number)"""


def tagged_fields(sources: Sequence[Source]) -> list[str]:
    names = {name.partition(".")[0] for source in sources for name in source.tags}
    return sorted(name for name in names if name == "tags" or TYPES.get(name) == "VARCHAR")
