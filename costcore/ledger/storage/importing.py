"""Import files into a workspace: new ones are added, and those read before take the place of their earlier rows."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from costcore.ledger import loading
from costcore.ledger.ledger import IS_A_ROW, now
from costcore.ledger.schema import TYPES
from costcore.ledger.scratch import scratch_folder
from costcore.ledger.sources import Imported, Source, Tags, restated_rows, sources_of
from costcore.ledger.sql import create_table
from costcore.ledger.storage.change import COLUMNS, Change
from costcore.ledger.storage.contents import contents_of, reader_version
from costcore.ledger.storage.known_files import Known
from costcore.ledger.storage.manifest import Part
from costcore.ledger.storage.planning import Plan, is_only_touched, moves, plans_for
from costcore.readers.parallel.jobs import Detail
from costcore.readers.parallel.workers import read_files
from costcore.readers.reader import Progress, Reading
from costcore.readers.sources.files import File
from costcore.readers.tables.mapping import ColumnMapping

if TYPE_CHECKING:
    from costcore.ledger.identity.rewrites import Version

_MAX_RENAMED = 12  # of an archive's members that are gone, a new one is compared with this many
_WHOLE_ROW = f"hash({COLUMNS})"
# A row is the same as before if it has only moved to another line or file.
_SAME_CALL = "hash({}, if(id[1] = '~', NULL, id), if(undated, 0, time))".format(
    ", ".join(f'"{name}"' for name in TYPES if name not in ("id", "time", "line", "source", "pieces"))
)


@dataclass
class _Replacements:
    """What becomes of the rows of the sources that were read again. Each list becomes a table."""

    continued: list[dict[str, int]] = field(default_factory=list)  # a new source is an old one, after some line
    trimmed: list[dict[str, int]] = field(default_factory=list)  # a call that moves to a source of earlier rows
    restored: list[dict[str, int]] = field(default_factory=list)  # an earlier row that the file has again
    dates: list[dict[str, int]] = field(default_factory=list)  # an undated line keeps the date of its first import


def import_files(
    change: Change, files: list[File], saved: Sequence[ColumnMapping], tags: Tags, progress: Progress | None
) -> Imported:
    manifest, known = change.manifest, Known(change.manifest)
    counted_before, was_earlier = manifest.counted_rows, {s.number for s in manifest.sources if s.is_earlier}
    restated_before = restated_rows(manifest.sources)
    plans = _without_unread(change, plans_for(files, known, saved), known)
    with scratch_folder() as scratch, ThreadPoolExecutor(1) as meanwhile:
        surveys = {id(plan): meanwhile.submit(contents_of, plan.file) for plan in plans if plan.contents is None}
        tails = {plan.file.origin: plan.tail for plan in plans if plan.tail}
        detail = Detail(manifest.key, with_pieces=True)
        spool = read_files([plan.file for plan in plans], Path(scratch), progress, detail, tails)
        sources = sources_of(spool.logs, manifest.next_source, now(), tags)
        manifest.next_source += len(sources)
        with loading.streaming(change.connection):
            fresh = change.draft(loading.spooled_rows(change.connection, spool, sources))
        for plan in plans:
            plan.contents = plan.contents or surveys[id(plan)].result()[0]
    replacements = _Matcher(change, fresh, known).register(plans, sources)
    put, gone, unchanged = _store(change, fresh, replacements)
    gone += (rotated := _drop_rotated(change, fresh, was_earlier))
    change.recount()
    added = max(manifest.counted_rows - counted_before, 0)
    replaced = gone - unchanged - rotated
    merged = max(put - gone - added, 0) + max(restated_rows(manifest.sources) - restated_before, 0)
    return Imported(sources, len(files) - len(plans), added, merged, replaced)


def _without_unread(change: Change, plans: list[Plan], known: Known) -> list[Plan]:
    """Settle the files that have only moved or been touched, and return the plans of the rest."""
    moved = moves(plans, known)
    taken = {source.number for _, sources in moved for source in sources}
    for plan in plans:
        plan.earlier = [source for source in plan.earlier if source.number not in taken]
    for plan, _ in moved:
        for source in plan.earlier:
            if source.origin == plan.file.origin:
                _retire(change, source)
    touched = [
        (plan, plan.earlier) for plan in plans if is_only_touched(plan) and plan.file.origin not in known.refused
    ]
    for plan, sources in (*moved, *touched):
        for source in sources:
            source.origin, source.stamp = plan.file.origin, plan.file.stamp
            source.reading.name = plan.file.name + source.member
    settled = {plan.file.origin for plan, _ in (*moved, *touched)}
    manifest = change.manifest
    manifest.sources = [source for source in manifest.sources if source.reading.format or source.origin not in settled]
    return [plan for plan in plans if plan.file.origin not in settled]


def _retire(change: Change, source: Source) -> None:
    """Its file was overwritten with other calls. These stay, as history."""
    source.is_earlier = True
    change.count_afresh()


class _Matcher:
    """Decides, for each document that was read, which source it is."""

    def __init__(self, change: Change, fresh: Part | None, known: Known) -> None:
        self._change, self._fresh, self._known = change, fresh, known
        self._trimmed = {s.trimmed_from: s for s in change.manifest.sources if s.trimmed_from is not None}
        self._versions: dict[int, Version] = {}
        self._claimed: set[int] = set()
        self._found = _Replacements()

    def register(self, plans: list[Plan], sources: list[Source]) -> _Replacements:
        manifest, by_origin = self._change.manifest, {plan.file.origin: plan for plan in plans}
        present = {(new.origin, new.member) for new in sources}
        candidates = {
            new.number: _earlier_forms(by_origin[new.origin], new, present)
            for new in sources
            if not new.reading.refusal
        }
        doubtful = [
            new
            for new in sources
            if not all(_is_continued(by_origin[new.origin], old) for old in candidates.get(new.number, ()))
        ]
        if doubtful:
            self._load_versions(doubtful, [old for new in doubtful for old in candidates[new.number]])
        by_number = {s.number: s for s in manifest.sources if s.reading.format or s.origin not in by_origin}
        for new in sources:
            plan = by_origin[new.origin]
            new.reader, new.contents = reader_version(), plan.contents
            if new.reading.refusal:
                self._refuse(new)
            elif old := next((old for old in candidates[new.number] if self._replaces(plan, old, new)), None):
                self._continue(plan, old, new)
            else:
                new.tags = next((old.tags for old in candidates[new.number] if old.origin == new.origin), {}) | new.tags
            by_number[new.number] = new
        refused = {(source.origin, source.member) for source in sources if source.reading.refusal}
        for old in (old for plan in plans for old in plan.earlier if old.origin == plan.file.origin):
            if old.number not in self._claimed and not {(old.origin, old.member), (old.origin, "")} & refused:
                _retire(self._change, old)
        manifest.sources = sorted(
            (by_number | {s.number: s for s in self._trimmed.values()}).values(), key=attrgetter("number")
        )
        return self._found

    def _load_versions(self, new: list[Source], old: list[Source]) -> None:
        from costcore.ledger.identity.rewrites import versions  # NumPy takes longer to import than most imports do

        change = self._change
        numbers = {source.number for source in old}
        numbers |= {self._trimmed[number].number for number in numbers & self._trimmed.keys()}
        self._versions = versions(change.connection, change.rows(numbers), numbers)
        self._versions |= versions(change.connection, change.rows_of(self._fresh), [source.number for source in new])

    def _refuse(self, new: Source) -> None:
        """A refusal holds no rows, so it stands beside what the file gave before, until the file can be read."""
        new.reading.format = None
        for before in self._known.refused.get(new.origin, ()):
            if before.member == new.member:
                new.number, new.imported = before.number, before.imported

    def _replaces(self, plan: Plan, old: Source, new: Source) -> bool:
        if old.number in self._claimed:
            return False
        if _is_continued(plan, old):
            return True
        from costcore.ledger.identity.rewrites import correction, restored

        before, after = self._versions[old.number], self._versions[new.number]
        only_pairs = old.reading.is_agent or new.reading.is_agent or old.mixes_versions
        rewrite = correction(before, after, only_pairs, plan.same_bytes)
        if rewrite is None:
            return False
        again = [(before, rewrite.pairs)]
        if history := self._trimmed.get(old.number):
            earlier = self._versions[history.number]
            again.append((earlier, pairs := restored(earlier, before, after, rewrite)))
            self._found.restored += [{"source": history.number, "call": c} for c in earlier["call"][pairs[0]].tolist()]
        for version, (ours, theirs) in again:
            undated = after["second"][theirs] == 0
            lines, times = after["line"][theirs[undated]].tolist(), version["time"][ours[undated]].tolist()
            self._found.dates += [
                {"source": old.number, "line": line, "first_time": time}
                for line, time in zip(lines, times, strict=True)
            ]
        if len(rewrite.kept):
            target = self._history_of(old, len(rewrite.kept)).number
            calls = before["call"][rewrite.kept].tolist()
            self._found.trimmed += [{"source": old.number, "call": call, "target": target} for call in calls]
        return True

    def _history_of(self, old: Source, rows: int) -> Source:
        if old.number not in self._trimmed:
            history = deepcopy(old)
            history.number, history.is_earlier, history.trimmed_from = self._change.new_number(), True, old.number
            reading = history.reading
            reading.rows = reading.kept = reading.merged = reading.problem_count = reading.bad_rows = 0
            reading.skipped, reading.problems = {}, []
            self._trimmed[old.number] = history
        history = self._trimmed[old.number]
        history.reading.rows += rows
        history.reading.kept += rows
        history.lacks_ids |= old.lacks_ids
        history.has_weak_ids |= old.has_weak_ids
        return history

    def _continue(self, plan: Plan, old: Source, new: Source) -> None:
        self._claimed.add(old.number)
        after_line = plan.tail.lines_before if plan.tail else -1
        keeps_lines = int(_is_continued(plan, old))
        self._found.continued.append(
            {"fresh": new.number, "source": old.number, "after_line": after_line, "keeps_lines": keeps_lines}
        )
        new.number, new.tags = old.number, old.tags | new.tags
        if plan.same_bytes:
            new.imported = old.imported
        if plan.tail and old.contents:
            new.reading = _with_tail(old.reading, new.reading, after_line, old.contents.resume_at < old.contents.size)
            new.lacks_ids |= old.lacks_ids
            new.has_weak_ids |= old.has_weak_ids
        if old.id_family != new.id_family or old.tags != new.tags:
            self._change.count_afresh()


def _earlier_forms(plan: Plan, new: Source, present: set[tuple[str, str]]) -> list[Source]:
    """The sources with its name in the file, or else those that may have been renamed, such as a workbook's sheet."""
    if same := [old for old in plan.earlier if old.member == new.member]:
        return same
    gone = [old for old in plan.earlier if (new.origin, old.member) not in present]
    return [old for old in gone if old.reading.format == new.reading.format][:_MAX_RENAMED]


def _is_continued(plan: Plan, old: Source) -> bool:
    """Whether the file still holds all that this source has, so that the new reading simply takes its place."""
    return plan.continues and not old.mixes_versions


def _with_tail(before: Reading, tail: Reading, lines: int, had_half_a_line: bool) -> Reading:
    whole = deepcopy(before)
    if had_half_a_line:  # it has been read again
        whole.problems = [problem for problem in before.problems if (problem[0] or 0) <= lines]
        lost = len(before.problems) - len(whole.problems)
        whole.rows, whole.problem_count = whole.rows - 1, whole.problem_count - lost
        whole.bad_rows = max(whole.bad_rows - lost, 0)
    whole.extend(tail, lines)
    return whole


def _store(change: Change, fresh: Part | None, found: _Replacements) -> tuple[int, int, int]:
    """Returns how many rows were put in, how many were taken out, and how many of those are the same calls."""
    connection = change.connection

    def count(rows: str) -> int:
        return int(connection.execute(f"SELECT count(*) FROM {rows}").fetchall()[0][0])

    if not found.continued:
        change.add(fresh)
        return count(f"{change.rows_of(fresh)} WHERE {IS_A_ROW}"), 0, 0
    for name, columns in (
        ("continued", ("fresh", "source", "after_line", "keeps_lines")),
        ("trimmed", ("source", "call", "target")),
        ("restored", ("source", "call")),
        ("dates", ("source", "line", "first_time")),
    ):
        types = {column: "UBIGINT" if column == "call" else "BIGINT" for column in columns}
        create_table(connection, name, types, getattr(found, name))
    stored = change.rows({row["source"] for row in (*found.continued, *found.restored)})
    # The bound on lines lets DuckDB pass over most of a long file's rows.
    least_line = min(row["after_line"] for row in found.continued) if not found.restored else -1
    old = f"""(
        SELECT stored.*, target, keeps_lines FROM (FROM {stored} WHERE line > {least_line}) AS stored
        LEFT JOIN continued USING (source)
        LEFT JOIN (SELECT DISTINCT * FROM trimmed) AS trimmed ON trimmed.source = stored.source AND call = hash(id)
        WHERE line > after_line OR (stored.source, hash(id)) IN (SELECT (source, call) FROM restored))"""
    dates = f"""(
        SELECT source, line, min(first_time) AS first_time FROM (
            FROM dates UNION ALL SELECT source, line, time FROM {old} WHERE undated AND keeps_lines = 1)
        GROUP BY ALL)"""
    renumbered = f"""(
        SELECT given.* REPLACE (
            coalesce(continued.source, given.source) AS source,
            if(id[1] = '~' AND fresh IS NOT NULL, concat('~', continued.source, id[strpos(id, '-'):]), id) AS id)
        FROM {change.rows_of(fresh)} AS given LEFT JOIN continued ON given.source = fresh)"""
    new = f"""(
        SELECT * EXCLUDE (first_time) REPLACE (if(undated, coalesce(first_time, time), time) AS time)
        FROM {renumbered} LEFT JOIN {dates} USING (source, line))"""
    trimmed = (
        change.draft(f"""
        SELECT * REPLACE (target AS source, if(id[1] = '~', id || '-{change.first_entry}', id) AS id)
        FROM {old} WHERE target IS NOT NULL""")
        if found.trimmed
        else None
    )
    put = change.draft(f"FROM {new} WHERE {_WHOLE_ROW} NOT IN (SELECT {_WHOLE_ROW} FROM {old} WHERE target IS NULL)")
    gone = change.drop(f"FROM {old} WHERE target IS NOT NULL OR {_WHOLE_ROW} NOT IN (SELECT {_WHOLE_ROW} FROM {new})")
    change.add(put)
    change.add(trimmed)
    ins, outs = (
        f"(SELECT {_SAME_CALL} FROM {rows} WHERE {IS_A_ROW})"
        for rows in (change.rows_of(put, trimmed), change.rows_of(gone))
    )
    return count(ins), count(outs), count(f"({ins} INTERSECT ALL {outs})") if gone else 0


def _drop_rotated(change: Change, fresh: Part | None, was_earlier: set[int]) -> int:
    """A log that was rotated and also grew or was packed is now in a new source, and need not be stored twice."""
    manifest = change.manifest
    retired = [
        s.number for s in manifest.sources if s.is_earlier and s.number not in was_earlier and s.trimmed_from is None
    ]
    if not retired or fresh is None:
        return 0
    rows, counted = change.rows(retired), change.recount()
    needed = change.connection.execute(f"""
        SELECT source FROM {rows} WHERE {_SAME_CALL} NOT IN (SELECT {_SAME_CALL} FROM {change.rows_of(fresh)})
        UNION SELECT source FROM {counted} WHERE source IN {retired}""").fetchall()
    rotated = set(retired) - {number for (number,) in needed}
    if not rotated:
        return 0
    gone = change.drop(f"FROM {change.rows(rotated)}")
    manifest.sources = [source for source in manifest.sources if source.number not in rotated]
    return int(
        change.connection.execute(f"SELECT count(*) FROM {change.rows_of(gone)} WHERE {IS_A_ROW}").fetchall()[0][0]
    )
