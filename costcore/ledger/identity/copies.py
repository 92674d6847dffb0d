"""Which stored rows restate a call that another row has. `readers/fields/ids.py` says what the ids mean."""

from collections.abc import Sequence

from costcore.ledger.schema import LOGGED_DIMENSIONS
from costcore.ledger.sources import Source
from costcore.ledger.sql import Connection, arrays, create_table, literal
from costcore.readers.fields.ids import PROVIDER_PREFIX

# The digest of a text differs from one workspace to the next, so it says nothing of a call.
PLAIN_MODEL = r"""regexp_replace(lower(model), '^text-[0-9a-f]{16}$|^.*/|-20\d\d-?\d\d-?\d\d$|\[1m\]$', '', 'g')"""
PROMPT, REPLY = "fresh_input + cache_read + cache_write", "output + reasoning"
# The fixed fields that a row with no id is known by, beside its time. A reader that learns to tell cached tokens or
# reasoning apart changes none of them.
CONTENT = f"""hash({PLAIN_MODEL}, {PROMPT}, {REPLY}, kind = 'result',
    if(kind = 'bill', hash(reported, currency, bill_item, provider), 0))"""
SECOND = "if(undated, 0, time // 1000000)"
IN_LINE_ORDER = "line, length(id), id"
NO_ID, PROVIDERS_ID, OTHER_ID = range(3)

# A weak id that names this many different prompts in a day, such as `call_0`, says nothing about a call.
_OVERUSED = 5
_ID_ON_ITS_DAY = "split_part(id, '|', 1)"
_IS_WEAK = "contains(id, '|') AND contains(id, '~')"
_DIMENSIONS = ", ".join(f'"{name}"' for name in (*LOGGED_DIMENSIONS, "tags"))
_FILLED = " + ".join(f'("{name}" IS NOT NULL)::INTEGER' for name in (*LOGGED_DIMENSIONS, "tags"))
# The best copy comes first. All that a price depends on is compared, so the order of imports cannot change a total.
_BEST_FIRST = f"""
    rank DESC, unknown_usage, {REPLY} DESC, {PROMPT} DESC, model IS NULL,
    web_searches DESC, file_searches DESC, maps_searches DESC, charged DESC, undated, cache_read DESC, cache_write DESC,
    write_1h DESC, write_12h DESC, audio_input DESC, audio_read DESC, audio_output DESC, image_input DESC,
    image_read DESC, image_output DESC, service_tier NULLS LAST, region NULLS LAST, provider NULLS LAST,
    reasoning DESC, reported DESC NULLS LAST, kind, stated_prompt DESC, requests DESC NULLS LAST,
    if(link IS NULL, 0, {_FILLED}) DESC, unlogged_output DESC, if(undated, 0, time), model, {_FILLED} DESC,
    len(pieces) DESC NULLS LAST"""


def link_rows(connection: Connection, entries: str, sources: Sequence[Source]) -> bool:
    """Make the table `links`, of the ids that name one call in logs with no id in common. False if there are none."""
    sources = [source for source in sources if source.reading.kept]
    all_have_ids = not any(source.lacks_ids for source in sources)
    if len(sources) < 2 or (all_have_ids and len({source.id_family for source in sources}) < 2):
        return False
    families = [{"source": source.number, "family": source.id_family} for source in sources]
    create_table(connection, "families", {"source": "BIGINT", "family": "VARCHAR"}, families)
    rows = f"""(
        SELECT source, hash(id) AS call, {CONTENT} AS content, {SECOND} AS second, undated, line, id,
            if(row_key IS NULL, 0, hash(row_key)) AS row_key, {PROMPT} + {REPLY} + coalesce(reported, 0) AS size,
            CASE WHEN id[1] = '~' THEN {NO_ID}
                WHEN regexp_matches(id, {literal(PROVIDER_PREFIX)}) AND NOT contains(id, '~') THEN {PROVIDERS_ID}
                ELSE {OTHER_ID} END AS id_kind
        FROM {entries}
        WHERE step = 0 AND NOT from_database AND kind NOT IN ('result', 'stated')
            AND (kind != 'uncharged' OR row_key IS NOT NULL))"""
    has_undated = connection.execute(f"SELECT 1 FROM {entries} WHERE undated LIMIT 1").fetchall()
    suspects = connection.execute(f"""
        SELECT DISTINCT unnest(sources) FROM (
            SELECT list(DISTINCT source) AS sources FROM (
                SELECT source, id_kind, family, unnest(if(row_key = 0, [sign], [sign, row_key])) AS sign
                FROM (SELECT *, hash(content, {"0" if has_undated else "second // 3600"}) AS sign FROM {rows})
                JOIN families USING (source))
            GROUP BY sign HAVING min(source) != max(source) AND (min(id_kind) = {NO_ID}
                OR min(family) != max(family) AND max(id_kind) != {PROVIDERS_ID}))""").fetchall()
    if not suspects:
        return False
    from costcore.ledger.identity.linking import linked_calls  # NumPy takes longer to import than most reports do

    columns = arrays(
        connection,
        f"""
        SELECT * EXCLUDE (line, id) FROM {rows} WHERE source IN {[number for (number,) in suspects]}
        ORDER BY source, id_kind, undated, {IN_LINE_ORDER}""",
    )
    found = linked_calls(columns, {source.number: source for source in sources})
    if not len(found["call"]):
        return False
    connection.register("found_links", found)
    connection.execute("CREATE OR REPLACE TABLE links AS FROM found_links")
    connection.unregister("found_links")
    return True


def copies(
    connection: Connection, entries: str, sources: Sequence[Source], linked: bool, among: str = "true"
) -> str | None:
    """A query for the `entry` of each row that restates a call, or None where no two rows can be one call.

    `linked` is what `link_rows` returned.
    """
    rows = f"(SELECT *, NULL::UBIGINT AS link FROM {entries})"
    if linked:
        rows = f"(SELECT * EXCLUDE (call) FROM {entries} LEFT JOIN links ON call = hash(id))"
    call, apart, settled = "coalesce(link, hash(id))", "", ""
    if any(source.has_weak_ids for source in sources):
        overused = f"""
            SELECT hash({_ID_ON_ITS_DAY}) FROM {entries} WHERE {_IS_WEAK}
            GROUP BY ALL HAVING count(DISTINCT id) >= {_OVERUSED}"""
        apart = f", if(link IS NULL AND hash({_ID_ON_ITS_DAY}) IN ({overused}), hash({SECOND}, {REPLY}), 0)"
        # A call of unknown usage has no prompt size to agree in. It is a copy of the one call that has its id that day.
        settled = f"""
            UNION SELECT entry FROM {entries} WHERE unknown_usage AND {_IS_WEAK} AND ({_ID_ON_ITS_DAY}, model) IN (
                SELECT ({_ID_ON_ITS_DAY}, model) FROM {entries} WHERE {_IS_WEAK} AND NOT unknown_usage
                GROUP BY ALL HAVING count(DISTINCT id) = 1)"""
    repeated = f"SELECT hash({call}, step) FROM {rows} WHERE {among} GROUP BY ALL HAVING count(*) > 1"
    if not connection.execute(f"CREATE OR REPLACE TEMP TABLE repeated AS {repeated}").fetchall()[0][0] and not settled:
        return None
    earlier = [source.number for source in sources if source.is_earlier] or [-1]
    # A saved ledger has other digests than its logs have now, so the logs' rows count, and equal texts stay together.
    saved = [source.number for source in sources if source.reading.is_saved] or [-1]
    # A database's sample stands for its sums, so it keeps its calls.
    sample_first = "".join(f"source != {source.number}, " for source in sources if source.has_sums)
    return f"""
        SELECT entry FROM {rows} WHERE hash({call}, step) IN (FROM repeated)
        QUALIFY row_number() OVER (
            PARTITION BY link, if(link IS NULL, id, NULL), step{apart}
            ORDER BY {sample_first}{_BEST_FIRST}, time, source IN {saved},
                hash({_DIMENSIONS}), source IN {earlier}, entry) > 1 {settled}"""


def table_of_copies(connection: Connection, name: str, entries: str, sources: Sequence[Source]) -> str | None:
    """Make a table of all the copies, and return its name; None where there are none."""
    query = copies(connection, entries, sources, link_rows(connection, entries, sources))
    return name if query and connection.execute(f"CREATE OR REPLACE TABLE {name} AS {query}").fetchall()[0][0] else None


def related_to(ids: str, sources: Sequence[Source]) -> str:
    """A condition for the rows whose standing can change when rows with these ids come or go."""
    name = _ID_ON_ITS_DAY if any(source.has_weak_ids for source in sources) else "id"
    return f"{name} IN (SELECT {name} FROM {ids})"
