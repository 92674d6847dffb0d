"""Bring a workspace of format 1, or parts that have lost their manifest, into the current format."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from costcore.calls import Call
from costcore.ledger import loading
from costcore.ledger.ledger import Database
from costcore.ledger.scratch import disk_errors
from costcore.ledger.sources import Source
from costcore.ledger.storage.change import Change
from costcore.ledger.storage.manifest import Manifest
from costcore.ledger.storage.store import PART_PATTERN, Store
from costcore.locations import WORKSPACE_MANIFEST
from costcore.readers.formats.own.saved_ledger import keep_format_1_id, stored_calls
from costcore.readers.parallel.spool import Log, Outcome, SpoolWriter
from costcore.readers.reader import Reading
from costcore.readers.sources.files import upload

_LOST = 10  # ranks: a row that was a copy in format 1 stays one, so that the totals stay as they were
_SUPERSEDING = 9


class _Format1(msgspec.Struct):
    parts: list[str] = []
    copies: str | None = None
    sources: list[Source] = []


def migrate(old: Store, new: Store) -> None:
    """`new` is `old` itself, unless that is read-only. The caller holds the lock of `new`."""
    try:
        listed, is_lost = msgspec.json.decode(old.manifest_path.read_bytes(), type=_Format1), False
    except (OSError, msgspec.DecodeError, UnicodeDecodeError):
        listed, is_lost = _Format1(sorted(path.name for path in old.parts.glob(PART_PATTERN))), True
    database, manifest = Database(), Manifest()
    writer = SpoolWriter(database.folder / "old", manifest.key)
    found = _OldRows(old, listed, writer)
    with disk_errors(new.folder):
        change = Change(new, database.connection, manifest)
        manifest.sources = found.sources(is_lost)
        manifest.next_source = max((source.number for source in manifest.sources), default=-1) + 1
        logs = [Log(upload("", b""), Reading(""), [(source.number, 0)]) for source in manifest.sources]
        rows = loading.spooled_rows(database.connection, writer.spool(logs), manifest.sources)
        with loading.streaming(database.connection):
            change.add(change.draft(rows))
        if old is new:
            backup = _keep_old_files(old, "lost-manifest-backup" if is_lost else "format-1-backup")
            manifest.obsolete = [path.name for path in old.parts.glob(PART_PATTERN)]
            manifest.notice = _notice(backup, is_lost)
        else:
            manifest.notice = f"{old.folder} is read-only and in an older format, so a temporary copy of it is used."
        change.commit(None)
    if old is new:
        shutil.rmtree(old.folder / "cache", ignore_errors=True)


class _OldRows:
    """Writes the old rows to a spool, through the rule on text."""

    def __init__(self, store: Store, listed: _Format1, writer: SpoolWriter) -> None:
        self._listed, self._writer = listed, writer
        self._rows: Counter[int] = Counter()
        self._is_damaged = False
        copies: set[int] = set()
        with suppress(OSError, ValueError):  # they can be found again
            copies = set(_read(store.parts / listed.copies)["entry"].to_pylist()) if listed.copies else set()
        for place, name in enumerate(listed.parts):
            try:
                self._spool(store.parts / name, place << 40, copies)
            except (OSError, ValueError, TypeError):
                self._is_damaged = True

    def sources(self, is_lost: bool) -> list[Source]:
        sources = {source.number: source for source in self._listed.sources}
        for number in self._rows.keys() - sources.keys() if is_lost else ():
            reading = Reading(f"Recovered calls {number + 1}", format="costcore ledger", grouping="saved")
            reading.rows = reading.kept = self._rows[number]
            sources[number] = Source(number, reading, is_earlier=True)
        for number, source in sources.items():
            source.from_format_1, source.mixes_versions = True, self._rows[number] > source.reading.kept
            source.is_damaged = self._is_damaged and self._rows[number] < source.reading.kept
            if source.reading.refusal and source.reading.format:  # its rows are of an earlier form of the file
                source.reading.refusal, source.stamp, source.reading.kept = None, "", self._rows[number]
        return [sources[number] for number in sorted(sources)]

    def _spool(self, path: Path, first_entry: int, copies: set[int]) -> None:
        entry = first_entry
        for batch in _batches(path):
            by_source: dict[int, list[Call]] = {}
            for call in stored_calls(batch):
                keep_format_1_id(call)
                self._rows[call.source] += call.rank != _SUPERSEDING
                if entry in copies:
                    call.rank -= _LOST
                by_source.setdefault(call.source, []).append(call)
                entry += 1
            for number, calls in by_source.items():
                self._writer.write([calls], Outcome(number, Reading("")))


def _batches(path: Path) -> Iterator[object]:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        if "model" in file.schema_arrow.names:  # the list of copies lies among the parts
            yield from file.iter_batches(8192)


def _read(path: Path) -> Any:
    import pyarrow.parquet as pq

    return pq.ParquetFile(path).read()


def _keep_old_files(store: Store, name: str) -> Path:
    backup = store.folder / name
    store.make_folder(backup)
    store.make_folder(backup / "parts")
    for path in (store.manifest_path, *store.parts.glob(PART_PATTERN)):
        if path.exists():
            kept = backup / path.relative_to(store.folder)
            draft = kept.with_name(f".{os.getpid()}")
            shutil.copyfile(path, draft)
            draft.replace(kept)
    return backup


def _notice(backup: Path, is_lost: bool) -> str:
    if is_lost:
        return (
            f"{WORKSPACE_MANIFEST} was missing or damaged, and has been rebuilt from parts/. The names of the files "
            f"are not known any more. The old parts are kept in {backup}."
        )
    return (
        f"The workspace has been upgraded to format 2. The old files are kept in {backup}. They can hold text that "
        "costcore no longer stores, so delete that folder once you are happy with the upgrade."
    )
