"""One change to a workspace's rows. Nothing on disk changes until it is committed, which is one step."""

import os
from collections.abc import Collection
from copy import deepcopy
from pathlib import Path

import msgspec

from costcore.ledger import loading
from costcore.ledger.identity.copies import copies, link_rows, related_to
from costcore.ledger.ledger import IS_A_ROW, now
from costcore.ledger.schema import TYPES
from costcore.ledger.sources import Source
from costcore.ledger.sql import Connection, parquet, write_parquet
from costcore.ledger.storage.manifest import LastChange, Manifest, Part
from costcore.ledger.storage.store import Store, checksum, is_whole, rows_in

COLUMNS = ", ".join(f'"{name}"' for name in TYPES)

_MAX_SMALL_PARTS = 24
_SMALL_PART_BYTES = 16 * 2**20
_MAX_DROPPED = 2000  # past this many, the parts that hold them are written again without them


class Change:
    """The caller holds the workspace's lock. `manifest` is the workspace as it will be."""

    def __init__(self, store: Store, connection: Connection, manifest: Manifest) -> None:
        self.store, self.connection, self.manifest = store, connection, manifest
        self._before = msgspec.json.decode(msgspec.json.encode(manifest), type=Manifest)
        self.scratch = store.scratch()
        self._paths = {part.name: store.parts / part.name for part in manifest.files}
        self._new: dict[str, Path] = {}
        # Entries follow the clock, so that none is used twice even after a backup is restored.
        self.first_entry = manifest.next_entry = max(manifest.next_entry, now())
        self._added: list[Part] = []
        self._taken: list[Part] = []
        self._set_aside = [part for part in manifest.parts if not is_whole(self._paths[part.name], part)]
        self._needs_full_count = bool(self._set_aside)
        self._is_counted = not self._set_aside
        if self._set_aside:
            self._give_up_damaged()

    def rows(self, sources: Collection[int] | None = None) -> str:
        """A relation of the stored rows, or of those of some sources."""
        parts = [part for part in self.manifest.parts if sources is None or not set(part.sources).isdisjoint(sources)]
        rows = rows_in(self.connection, parts, self._paths, self.manifest.dropped)
        return rows if sources is None else f"(FROM {rows} WHERE source IN {[-1, *sources]})"

    def new_number(self) -> int:
        self.manifest.next_source += 1
        return self.manifest.next_source - 1

    def draft(self, query: str, keeps_entries: bool = False) -> Part | None:
        """Write rows to a file that is not yet part of the ledger; None where the query has none."""
        entry = "entry" if keeps_entries else "NULL::BIGINT AS entry"
        part, count = self._write(f"SELECT {COLUMNS}, {entry} FROM ({query})")
        if part:
            part.first_entry, self.manifest.next_entry = self.manifest.next_entry, self.manifest.next_entry + count
            found = self.connection.execute(f"SELECT DISTINCT source FROM {self.rows_of(part)} ORDER BY 1").fetchall()
            part.sources = [number for (number,) in found]
        return part

    def rows_of(self, *parts: Part | None) -> str:
        return rows_in(self.connection, [part for part in parts if part], self._paths, ())

    def add(self, part: Part | None) -> None:
        if part:
            self.manifest.parts.append(part)
            self._added.append(part)
            self._is_counted = False

    def drop(self, query: str, erase: bool = False) -> Part | None:
        """Take away the query's rows, and return a copy of them. With `erase` they also leave their parts at once."""
        taken = self.draft(query, keeps_entries=True)
        if taken is None:
            return None
        self._taken.append(taken)
        self._is_counted = False
        manifest, gone = self.manifest, self.rows_of(taken)
        entries = self.connection.execute(f"SELECT entry FROM {gone} LIMIT {_MAX_DROPPED + 1}").fetchall()
        if not erase and len(manifest.dropped) + len(entries) <= _MAX_DROPPED:
            manifest.dropped = sorted({*manifest.dropped, *(entry for (entry,) in entries)})
            return taken
        for part in list(manifest.parts):
            kept = (
                f"FROM {rows_in(self.connection, [part], self._paths, manifest.dropped)} ANTI JOIN {gone} USING (entry)"
            )
            if self._count(kept) < self._count(f"FROM {self.rows_of(part)}"):
                self._replace([part], kept)
        manifest.dropped = []
        return taken

    def count_afresh(self) -> None:
        """For a change to the sources that can alter which copy of a call counts."""
        self._needs_full_count, self._is_counted = True, False

    def recount(self) -> str:
        """Find the copies again, and return a relation of the rows that count."""
        manifest, connection = self.manifest, self.connection
        entries = loading.with_source_tags(connection, self.rows(), manifest.sources)
        if manifest.copies and not is_whole(self._paths[manifest.copies.name], manifest.copies):
            self.count_afresh()
        if not self._is_counted:
            linked = link_rows(connection, entries, manifest.sources)
            if linked or manifest.has_links or self._needs_full_count or not self._before.parts:
                queries = [copies(connection, entries, manifest.sources, linked)]
            else:
                related = related_to(self.rows_of(*self._added, *self._taken), manifest.sources)
                queries = [copies(connection, entries, manifest.sources, linked, among=related)]
                if manifest.copies:
                    known = parquet([self._paths[manifest.copies.name]])
                    queries.append(f"SELECT entry FROM {entries} SEMI JOIN {known} USING (entry) WHERE NOT {related}")
            query = " UNION ".join(f"({each})" for each in queries if each)
            manifest.copies, manifest.has_links = self._write(query)[0] if query else None, linked
        counted = entries
        if manifest.copies:
            counted = f"(FROM {entries} ANTI JOIN {parquet([self._paths[manifest.copies.name]])} USING (entry))"
        if not self._is_counted:
            manifest.counted_rows, self._is_counted = self._count(f"FROM {counted} WHERE {IS_A_ROW}"), True
        return counted

    def commit(self, what: str | None, mappings: str | None = None) -> None:
        """`what` names the change for its undo. With None it has none, and the last undo stays if it still can."""
        manifest, before = self.manifest, self._before
        self.recount()
        counters = {"next_entry": before.next_entry, "next_source": before.next_source}
        if msgspec.structs.replace(manifest, **counters) == before:
            return
        old, new = ({source.number: source for source in side.sources} for side in (before, manifest))
        touched = {number for number in old.keys() | new.keys() if old.get(number) != new.get(number)}
        if what and (self._added or self._taken or any(_differ(old.get(n), new.get(n)) for n in touched)):
            earlier = self.draft(f"FROM {self.rows_of(*self._taken)} WHERE entry < {self.first_entry}")
            were = [deepcopy(old[number]) for number in touched & old.keys()]
            added = self.first_entry, manifest.next_entry
            manifest.last_change = LastChange(
                what, now(), added, earlier, were, sorted(touched & new.keys()), before.removed, mappings
            )
        elif (last := manifest.last_change) and touched & {*last.after, *(source.number for source in last.before)}:
            manifest.last_change = None
        small = [part for part in manifest.parts if part.size < _SMALL_PART_BYTES]
        if len(small) > _MAX_SMALL_PARTS:
            self._replace(small, f"FROM {rows_in(self.connection, small, self._paths, manifest.dropped)}")
        needed = {part.name for part in (*manifest.files, *self._set_aside)}
        needless = {*manifest.obsolete, *(part.name for part in before.files)} - needed
        manifest.obsolete = sorted(name for name in needless if (self.store.parts / name).exists())
        self.store.commit(manifest, self._new)
        self._move_damaged()

    def _write(self, query: str) -> tuple[Part | None, int]:
        path = self.scratch.path / f"costcore-{os.urandom(8).hex()}.parquet"
        if not (count := write_parquet(self.connection, query, path)):
            return None, 0
        self._paths[path.name] = self._new[path.name] = path
        return Part(path.name, checksum(path), path.stat().st_size), count

    def _count(self, query: str) -> int:
        return int(self.connection.execute(f"SELECT count(*) {query}").fetchall()[0][0])

    def _replace(self, parts: list[Part], kept: str) -> None:
        merged = self.draft(kept, keeps_entries=True)
        self.manifest.parts = [part for part in (*self.manifest.parts, merged) if part and part not in parts]

    def _give_up_damaged(self) -> None:
        manifest = self.manifest
        manifest.parts = [part for part in manifest.parts if part not in self._set_aside]
        mark_damaged(manifest.sources, self._set_aside)
        self.recount()

    def _move_damaged(self) -> None:
        """What is left of them may still be worth something to their owner."""
        for part in self._set_aside:
            if (self.store.parts / part.name).exists():
                self.store.make_folder(self.store.folder / "damaged")
                (self.store.parts / part.name).replace(self.store.folder / "damaged" / part.name)


def mark_damaged(sources: list[Source], parts: list[Part]) -> None:
    affected = {number for part in parts for number in part.sources}
    for source in sources:
        source.is_damaged |= source.number in affected


def _differ(old: Source | None, new: Source | None) -> bool:
    """In a way that someone might want to undo. A file that was only touched, or refused, changes nothing."""

    def visible(source: Source | None) -> object:
        return source and source.reading.format and (source.origin, source.tags, source.reading.mapping)

    return (visible(old) or None) != (visible(new) or None)
