"""The workspace: the calls that were imported, beside the user's price books and settings."""

import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import msgspec

from costcore.calls import Call
from costcore.errors import CostcoreError
from costcore.ledger import loading
from costcore.ledger.identity.copies import table_of_copies
from costcore.ledger.ledger import Database, Ledger
from costcore.ledger.scratch import Scratch, disk_errors, scratch_folder
from costcore.ledger.sources import Imported, Tags
from costcore.ledger.sql import digest, parquet
from costcore.ledger.storage import edits
from costcore.ledger.storage.change import Change, mark_damaged
from costcore.ledger.storage.contents import reader_version
from costcore.ledger.storage.known_files import Known
from costcore.ledger.storage.manifest import Manifest
from costcore.ledger.storage.store import NeedsMigration, Store, is_whole, rows_in
from costcore.locations import WORKSPACE_DATABASES
from costcore.readers.reader import Progress, Reading
from costcore.readers.sources.files import File, find_files
from costcore.readers.tables.mapping import ColumnMapping, Mappings, column_name, mapping_for
from costcore.wording import counted
from costcore.yamlfiles import dump_yaml, load_yaml

T = TypeVar("T")


class Workspace:
    def __init__(self, folder: str | os.PathLike[str], before_change: Callable[[], None] = lambda: None) -> None:
        """`before_change` may refuse a change that someone asks for, by raising an error."""
        self.folder, self.before_change = Path(folder).expanduser().absolute(), before_change
        self.books_folder = self.folder / "pricebooks"
        self.cache_folder = self.folder / "cache"  # derived from the rest, and safe to delete
        self._store = Store(self.folder)

    # Reading

    def revision(self, settings: Collection[str] | None = None) -> tuple[object, ...]:
        """Changes whenever the calls, the price books or the settings do: all of them, or those that are named."""
        if not self._store.manifest_path.exists() and self._store.parts.exists():
            self.manifest()
        chosen = [path for path in sorted(self.folder.glob("*.yaml")) if settings is None or path.stem in settings]
        parts = sorted(self._store.parts.glob("*.parquet"))  # one that is damaged changes no manifest
        return _stamps([self._store.manifest_path, *self.books(), *chosen, *parts])

    def books_revision(self) -> tuple[object, ...]:
        return _stamps(self.books())

    def manifest(self) -> Manifest:
        return self._opened()[1]

    def ledger(self, database: Database | None = None) -> Ledger:
        database, (store, manifest) = database or Database(), self._opened()
        snapshot, connection = store.snapshot(), database.connection
        manifest, paths, notice = snapshot.manifest, snapshot.paths, manifest.notice
        mark_damaged(manifest.sources, snapshot.damaged)
        whole = [part for part in manifest.parts if part.name in paths]
        rows = loading.with_source_tags(
            connection, rows_in(connection, whole, paths, manifest.dropped), manifest.sources
        )
        # Work is kept under the text of its query, so these names go by content, and not by where the files lie.
        state = digest(whole, manifest.dropped, manifest.copies, [source.tags for source in manifest.sources])
        entries, restating = f"entries_{state}", None
        connection.execute(f"CREATE OR REPLACE VIEW {entries} AS FROM {rows}")
        if snapshot.damaged or (manifest.copies and manifest.copies.name not in paths):
            restating = table_of_copies(connection, f"copies_{state}", entries, manifest.sources)
        elif manifest.copies:
            restating = f"copies_{state}"
            connection.execute(f"CREATE OR REPLACE VIEW {restating} AS FROM {parquet([paths[manifest.copies.name]])}")
        folders = (database.scratch, snapshot.links)
        return Ledger(connection, manifest.sources, entries, restating, folders=folders, notice=notice)

    # Changing the calls

    def add(
        self,
        files: list[File],
        progress: Progress | None = None,
        database: Database | None = None,
        tags: Tags | None = None,
    ) -> Imported:
        """Import the files that are new or have changed. Calls that a file no longer holds are kept.

        A column mapping that comes with a file replaces the one that it was read with, and is remembered.
        """
        return self._import(files, tags or {}, progress, database, is_asked_for=True)

    def follow(self, files: list[File], tags: Tags | None = None) -> Imported:
        """Import what has changed in a followed folder. This leaves alone what was refused, and what was removed."""
        return self._import(edits.not_removed(files, self.manifest()), tags or {}, None, None, is_asked_for=False)

    def read_again(self, progress: Progress | None = None, database: Database | None = None) -> None:
        """Read the files that an older costcore read, if they are still as they were, so that its fixes reach them."""
        stale = {
            source.origin: source
            for source in self.manifest().sources
            if source.reader != reader_version() and source.reading.format and not source.is_earlier
        }
        files = [
            msgspec.structs.replace(file, name=source.name.removesuffix(source.member))
            for origin, source in stale.items()
            if Path(origin).is_absolute() and os.path.isfile(origin)  # noqa: PTH113
            for file in find_files([origin])
            if file.stamp == source.stamp
        ]
        if files:
            with suppress(CostcoreError):  # a workspace that cannot be written to still opens
                self._import(files, {}, progress, database, is_asked_for=False)

    def add_calls(self, name: str, calls: list[Call]) -> None:
        """Keep calls that were made in code, each with an id of its own, as one source."""
        for call in calls:
            call.id_is_unique = True
        self.replace_calls(f"made:{name}", Reading(name, format=name), calls)

    def replace_calls(
        self, origin: str, reading: Reading, calls: list[Call], spans: Sequence[tuple[int, int]] | None = None
    ) -> None:
        """The source with this origin gets these calls, in place of all its rows, or those in some spans of time."""
        with self._changing() as change:
            edits.replace_calls(change, origin, reading, calls, spans)
            change.commit(None)

    def tag(self, tags: Mapping[int, Mapping[str, str]]) -> None:
        """Give sources an owner or other tags, by their numbers. An empty value takes a tag away."""
        with self._changing() as change:
            edits.retag(change, tags)
            change.commit(f"tagging {counted(len(tags), 'source')}")

    def remove(self, numbers: Collection[int]) -> None:
        """Delete sources and their rows. A call that another source also holds stays counted."""
        with self._changing() as change:
            edits.remove(change, numbers)
            change.commit(f"removing {counted(len(numbers), 'source')}")
        self._delete_cache()

    def undo(self) -> str:
        """Undo the last import, removal, remapping or tagging, and say which it was."""
        with self._changing() as change:
            last = change.manifest.last_change
            if last is None:
                raise CostcoreError("There is nothing to undo.")
            if last.dropped and not is_whole(self._store.parts / last.dropped.name, last.dropped):
                raise CostcoreError("The last change cannot be undone, because the copy of its rows is damaged.")
            edits.undo(change, last)
            change.commit(None)
            if last.mappings is not None:
                self.write(self.folder / "mappings.yaml", last.mappings.encode())
        self._delete_cache()
        return last.what

    def clear(self) -> None:
        """Delete every import, for good. Price books and settings stay."""
        with self._changing() as change:
            edits.clear(change)
            change.commit(None)
        self._delete_cache()
        for name in ("damaged", "format-1-backup", "lost-manifest-backup"):
            shutil.rmtree(self.folder / name, ignore_errors=True)

    def database_file(self, origin: str) -> Path:
        """Where it is noted what was fetched from the database behind this source."""
        return self.folder / WORKSPACE_DATABASES / f"{digest(origin)}.json"

    # Price books and settings

    def books(self) -> list[Path]:
        return sorted(self.books_folder.glob("*.y*ml"))

    def settings(self, name: str, kind: type[T]) -> T:
        """The settings in `<name>.yaml`, or the record's defaults where there is no such file."""
        path = self.folder / f"{name}.yaml"
        return load_yaml(path.read_bytes() if path.exists() else "", kind, path.name)

    def save_settings(self, name: str, settings: object) -> None:
        self.write(self.folder / f"{name}.yaml", dump_yaml(settings).encode())

    def change_settings(self, name: str, kind: type[T], change: Callable[[T], T]) -> T:
        """Read, change and write in one step, so that two people who save at once lose nothing."""
        self.before_change()
        with self._store.locked("settings.lock"):
            changed = change(self.settings(name, kind))
            self.save_settings(name, changed)
        return changed

    def write(self, path: Path, content: bytes) -> None:
        """Replace a file of the workspace in one step."""
        self.before_change()
        self._store.write(path, content)

    def make_folder(self, folder: Path) -> None:
        self._store.make_folder(folder)

    def _opened(self) -> tuple[Store, Manifest]:
        with suppress(NeedsMigration):
            return self._store, self._store.manifest()
        from costcore.ledger.storage.migration import migrate

        try:
            with self._store.locked():
                try:
                    return self._store, self._store.manifest()  # another process has done it
                except NeedsMigration:
                    migrate(self._store, self._store)
            store = self._store
        except CostcoreError:
            store = _migrated_copy(self.folder, tuple(sorted(self._store.parts.glob("*"))))[0]
        return store, store.manifest()

    @contextmanager
    def _changing(self, database: Database | None = None, is_asked_for: bool = True) -> Iterator[Change]:
        if is_asked_for:
            self.before_change()
        if self._opened()[0] is not self._store:
            raise CostcoreError(f"{self.folder} cannot be written to. Nothing in it was changed.")
        database = database or Database()
        with self._store.locked(), disk_errors(self.folder), database.connection.cursor() as cursor:
            change = Change(self._store, cursor, self._store.manifest())
            with change.scratch:
                if is_asked_for:
                    change.manifest.notice = None
                yield change
            self._forget_databases(change.manifest)

    def _forget_databases(self, manifest: Manifest) -> None:
        """Those that were removed, once Undo can no longer bring them back."""
        if noted := set((self.folder / WORKSPACE_DATABASES).glob("*.json")):
            sources = [*manifest.sources, *(manifest.last_change.before if manifest.last_change else ())]
            for path in noted - {self.database_file(source.origin) for source in sources}:
                path.unlink(missing_ok=True)

    def _import(
        self, files: list[File], tags: Tags, progress: Progress | None, database: Database | None, is_asked_for: bool
    ) -> Imported:
        files, manifest = list({file.origin: file for file in files}.values()), self.manifest()
        known = Known(manifest)
        has_news = any(known.needs_reading(file, is_asked_for) or any(known.new_tags(file, tags)) for file in files)
        if not has_news and not (files and is_asked_for and self._is_damaged(manifest)):
            return Imported(unchanged=len(files))
        from costcore.ledger.storage.importing import import_files  # it loads every reader

        with self._changing(database, is_asked_for) as change:
            known, saved = Known(change.manifest), self.settings("mappings", Mappings).tables
            edits.retag(change, {source.number: new for file in files for source, new in known.new_tags(file, tags)})
            changed = [file for file in files if known.needs_reading(file, is_asked_for)]
            imported = import_files(change, changed, saved, tags, progress)
            imported.unchanged += len(files) - len(changed)
            if not is_asked_for:
                change.commit(None)
                return imported
            for file in changed:
                change.manifest.removed.pop(file.origin, None)
            mappings = _to_remember(imported, saved, {file.origin for file in changed if file.mappings})
            what = f"the import of {counted(len(changed) or len(files), 'file')}"
            change.commit(what, dump_yaml(Mappings(saved)) if mappings else None)
            if mappings:
                self.save_settings("mappings", Mappings(mappings))
        return imported

    def _is_damaged(self, manifest: Manifest) -> bool:
        return not all(is_whole(self._store.parts / part.name, part) for part in manifest.parts)

    def _delete_cache(self) -> None:
        shutil.rmtree(self.cache_folder, ignore_errors=True)


def _stamps(paths: list[Path]) -> tuple[object, ...]:
    stamps = []
    for path in paths:
        with suppress(FileNotFoundError):
            status = path.stat()
            stamps.append((path.name, status.st_ino, status.st_mtime_ns, status.st_size))
    return tuple(stamps)


def _to_remember(imported: Imported, saved: list[ColumnMapping], origins: set[str]) -> list[ColumnMapping] | None:
    """The saved mappings with those that came with these files; None where that changes nothing."""
    used = {}
    for source in imported.sources:
        if (
            (mapping := source.reading.mapping)
            and mapping.header
            and source.origin in origins
            and not source.reading.refusal
        ):
            # A plain value such as user=alice is about this file, and not about the next one with its header.
            columns = {
                field: text
                for field, text in mapping.columns.items()
                if field == "model" or not text or column_name(text) in mapping.header
            }
            used[tuple(mapping.header)] = msgspec.structs.replace(mapping, columns=columns)
    if all(mapping == mapping_for(header, saved) for header, mapping in used.items()):
        return None
    return [*(mapping for mapping in saved if tuple(mapping.header) not in used), *used.values()]


@lru_cache(maxsize=2)
def _migrated_copy(folder: Path, parts: tuple[Path, ...]) -> tuple[Store, Scratch]:
    from costcore.ledger.storage.migration import migrate

    scratch = scratch_folder()
    migrate(Store(folder), store := Store(scratch.path))
    return store, scratch
