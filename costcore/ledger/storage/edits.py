"""The changes to a workspace other than an import: tagging, removing, undoing, and calls that were made in code."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from costcore.calls import Call
from costcore.ledger import loading
from costcore.ledger.ledger import now
from costcore.ledger.scratch import scratch_folder
from costcore.ledger.sources import Source
from costcore.ledger.storage.change import Change
from costcore.ledger.storage.contents import contents_of, reader_version
from costcore.ledger.storage.manifest import LastChange, Manifest
from costcore.readers.parallel.spool import Log, Outcome, SpoolWriter
from costcore.readers.reader import BATCH, Reading
from costcore.readers.sources.files import File, upload


def retag(change: Change, tags: Mapping[int, Mapping[str, str]]) -> None:
    """The rows that were trimmed from a file belong to whoever the file does."""
    for source in change.manifest.sources:
        if given := tags.get(source.number) or tags.get(source.file_number):
            source.tags = {name: text for name, text in {**source.tags, **given}.items() if text}
            change.count_afresh()


def remove(change: Change, numbers: Collection[int]) -> None:
    manifest, numbers = change.manifest, {int(number) for number in numbers}
    for source in manifest.sources:
        if source.number in numbers and not source.is_earlier:
            _remember_removal(manifest, source)
    change.drop(f"FROM {change.rows(numbers)}", erase=True)
    manifest.sources = [source for source in manifest.sources if source.number not in numbers]


def not_removed(files: list[File], manifest: Manifest) -> list[File]:
    """A removed file is known by its path, and by its bytes where it has been renamed since."""
    if not manifest.removed:
        return files
    sizes = {mark.partition("-")[0] for mark in manifest.removed.values()}
    marks, read = set(manifest.removed.values()), {(source.origin, source.stamp) for source in manifest.sources}

    def is_removed(file: File) -> bool:
        if file.origin in manifest.removed:
            return True
        if str(file.size) not in sizes or (file.origin, file.stamp) in read:
            return False
        contents = contents_of(file)[0]
        return contents is not None and f"{contents.size}-{contents.digest}" in marks

    return [file for file in files if not is_removed(file)]


def undo(change: Change, last: LastChange) -> None:
    manifest = change.manifest
    first, end = last.added
    change.drop(f"FROM {change.rows()} WHERE entry >= {first} AND entry < {end}", erase=True)
    change.add(change.draft(f"FROM {change.rows_of(last.dropped)}"))
    manifest.removed, origins = dict(last.removed), {source.origin for source in last.before}
    for source in manifest.sources:
        if source.number in last.after and source.origin not in origins:
            _remember_removal(manifest, source)
    others = [source for source in manifest.sources if source.number not in last.after]
    manifest.sources = sorted([*others, *last.before], key=lambda source: source.number)
    manifest.last_change = None
    change.count_afresh()


def clear(change: Change) -> None:
    manifest = change.manifest
    manifest.parts, manifest.dropped, manifest.sources, manifest.removed = [], [], [], {}
    manifest.last_change = None
    change.count_afresh()


def replace_calls(
    change: Change, origin: str, reading: Reading, calls: list[Call], spans: Sequence[tuple[int, int]] | None
) -> None:
    manifest = change.manifest
    old = next((source for source in manifest.sources if source.origin == origin), None)
    source = Source(old.number if old else change.new_number(), reading, origin, imported=now())
    source.reader, outcome = reader_version(), Outcome(0, Reading(""))
    source.has_sums = any(call.from_database for call in calls)
    with scratch_folder() as scratch:
        batches = (calls[start : start + BATCH] for start in range(0, len(calls), BATCH))
        writer = SpoolWriter(Path(scratch) / "calls", manifest.key)
        writer.write(batches, outcome)
        source.lacks_ids, source.has_weak_ids = outcome.lacks_ids, outcome.has_weak_ids
        log = Log(upload("", b""), outcome.reading, [(0, 0)], outcome.lacks_ids)
        rows = loading.spooled_rows(change.connection, writer.spool([log]), [source])
        with loading.streaming(change.connection):
            fresh = change.draft(
                f"SELECT * REPLACE (if(id[1] = '~', id || '-{change.first_entry}', id) AS id) FROM ({rows})"
            )
    if old:
        within = " OR ".join(["false", *(f"time >= {int(start)} AND time < {int(end)}" for start, end in spans or ())])
        change.drop(f"FROM {change.rows([old.number])} WHERE {'true' if spans is None else within}")
        source.tags, source.is_damaged = old.tags, old.is_damaged and spans is not None
        source.lacks_ids |= old.lacks_ids
        source.has_weak_ids |= old.has_weak_ids
        source.has_sums |= old.has_sums
        if source.has_sums != old.has_sums:
            change.count_afresh()
    change.add(fresh)
    reading.kept = change.connection.execute(f"SELECT count(*) FROM {change.rows([source.number])}").fetchall()[0][0]
    reading.rows = reading.rows or reading.kept
    manifest.sources = [*(other for other in manifest.sources if other is not old), source]


def _remember_removal(manifest: Manifest, source: Source) -> None:
    if Path(source.origin).is_absolute():
        manifest.removed[source.origin] = f"{source.contents.size}-{source.contents.digest}" if source.contents else ""
