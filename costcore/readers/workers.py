"""Share the reading of many or large files among processes.

Workers are plain subprocesses. `multiprocessing` would fork, which is unsafe under Streamlit's threads, or import
the caller's main module again, which breaks notebooks and scripts that have no main guard.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO

import msgspec

from costcore.errors import CostcoreError, UnreadableFile
from costcore.readers.detect import is_delimited, is_json, plan_json
from costcore.readers.files import File, documents, is_packed
from costcore.readers.json_records import MAX_RECORD_BYTES, layout_of
from costcore.readers.reader import Reading
from costcore.readers.spool import BLOCKS, PIECES_PER_TASK, ROWS, Job, Piece, Stretch, Task, receive, run_job, send

Progress = Callable[[int, int], None]  # bytes read, and bytes in all

JOB_BYTES = 8 * 2**20
MAX_WORKERS = 8


@dataclass
class Log:
    """One document that was read. Its pieces are (number in the spool, lines before the piece)."""

    file: File
    reading: Reading
    pieces: list[tuple[int, int]] = field(default_factory=list)


@dataclass
class Spool:
    paths: list[Path]
    logs: list[Log]
    has_content_ids: bool


def read_files(files: list[File], folder: Path, progress: Progress | None = None, totals_only: bool = False) -> Spool:
    """Read every file into spool files in `folder`."""
    tasks: list[Task] = []
    for file in files:
        stretches: list[Stretch | None] = [*_stretches(file)] or [None]
        tasks += [Task(number, file, each, totals_only) for number, each in enumerate(stretches, len(tasks))]
    total = sum(file.size for file in files)
    groups = list(_grouped(tasks))
    workers = min(_cores(), len(groups), MAX_WORKERS) if total > 3 * JOB_BYTES else 1
    pieces: list[Piece] = []
    done = 0
    for group, outcome in _run_here(groups, folder) if workers == 1 else _run_in_workers(groups, folder, workers):
        pieces += outcome
        done += sum(map(_size, group))
        if progress:
            progress(done, total)
    pieces.sort(key=lambda piece: piece.number)
    paths = [path for path in sorted(folder.iterdir()) if path.suffix in (ROWS, BLOCKS) and path.stat().st_size]
    return Spool(paths, _joined(pieces, tasks), any(piece.has_content_ids for piece in pieces))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _size(task: Task) -> int:
    return task.stretch.end - task.stretch.start if task.stretch else task.file.size


def _stretches(file: File) -> list[Stretch]:
    """Where to cut a large file whose lines stand alone; nothing for any other file."""
    if file.size <= 2 * JOB_BYTES:
        return []
    with suppress(OSError, UnreadableFile), file.open() as stream:  # reading it whole reports the fault
        if is_packed(stream.read(4)):
            return []
        plan = plan_json(document := next(documents(file)))
        if plan is None and file.path and is_delimited(document):
            return _table_stretches(stream, file.size, has_quoted_cells=True)
        if plan is None and file.path and is_json(document) and layout_of(document) == "lines":
            return _table_stretches(stream, file.size, has_quoted_cells=False)
        if plan and plan.format.splittable and plan.layout == "lines" and not plan.wrapper:
            cuts = [0]
            while cuts[-1] < file.size:
                stream.seek(cuts[-1] + JOB_BYTES)
                if len(stream.readline(MAX_RECORD_BYTES)) == MAX_RECORD_BYTES:
                    return []
                cuts.append(min(stream.tell(), file.size))
            return [Stretch(cuts[n], cuts[n + 1], plan.format.name, plan.opening) for n in range(len(cuts) - 1)]
    return []


def _table_stretches(stream: IO[bytes], size: int, has_quoted_cells: bool) -> list[Stretch]:
    """One for each worker and no more, as each may look through the whole table to settle a doubt."""
    stretches: list[Stretch] = []
    share, start, quotes, lines = size // min(_cores(), MAX_WORKERS), 0, 0, 0
    last_cut = size - share // 2
    stream.seek(0)
    while chunk := stream.read(JOB_BYTES // 8 * (stream.tell() < start + share)) + stream.readline(MAX_RECORD_BYTES):
        if has_quoted_cells and b'"' in chunk:
            quotes += chunk.count(b'"')
        if start + share < last_cut:  # the last stretch has no other to number from it
            lines += chunk.count(b"\n")
        if start + share <= stream.tell() < last_cut and chunk.endswith(b"\n") and quotes % 2 == 0:  # not inside a cell
            stretches.append(Stretch(start, stream.tell(), lines=lines))
            start, lines = stream.tell(), 0
    # A stray quote hides where cells end.
    return [*stretches, Stretch(start, size)] if stretches and quotes % 2 == 0 else []


def _grouped(tasks: list[Task]) -> Iterator[list[Task]]:
    """Jobs of about equal size, the large ones first so that no worker is left with one at the end."""
    group: list[Task] = []
    size = 0
    for task in sorted(tasks, key=lambda task: -_size(task)):
        group.append(task)
        size += _size(task)
        if size >= JOB_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _run_here(groups: list[list[Task]], folder: Path) -> Iterator[tuple[list[Task], list[Piece]]]:
    return ((group, run_job(Job(group, str(folder / "0")))) for group in groups)


def _run_in_workers(groups: list[list[Task]], folder: Path, count: int) -> Iterator[tuple[list[Task], list[Piece]]]:
    waiting: SimpleQueue[list[Task]] = SimpleQueue()
    finished: SimpleQueue[tuple[list[Task], bytes]] = SimpleQueue()
    for group in groups:
        waiting.put(group)

    def feed(worker: subprocess.Popen[bytes], spool: Path) -> None:
        assert worker.stdin and worker.stdout
        with suppress(Empty, OSError), worker:
            while True:
                group, answer = waiting.get_nowait(), b""
                try:
                    send(worker.stdin, Job([_own_bytes(task) for task in group], str(spool)))
                    answer = receive(worker.stdout)
                finally:
                    finished.put((group, answer))

    command = [sys.executable, "-S", "-P", "-m", "costcore.readers.spool"]
    search_path = [str(Path(__file__).parents[2]), *filter(None, sys.path)]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(search_path)}
    workers = [
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) for _ in range(count)
    ]
    try:
        for number, worker in enumerate(workers):
            Thread(target=feed, args=(worker, folder / str(number)), daemon=True).start()
        for _ in groups:
            group, answer = finished.get()
            if not answer:
                raise CostcoreError(f"A worker stopped while reading {group[0].file.name}; nothing was imported.")
            yield group, msgspec.msgpack.decode(answer, type=list[Piece])
    finally:
        for worker in workers:
            worker.kill()


def _own_bytes(task: Task) -> Task:
    """A worker is sent only its own stretch of an upload."""
    file, stretch = task.file, task.stretch
    if file.data is None or stretch is None:
        return task
    file = msgspec.structs.replace(file, data=file.data[stretch.start : stretch.end])
    stretch = msgspec.structs.replace(stretch, start=0, end=stretch.end - stretch.start)
    return msgspec.structs.replace(task, file=file, stretch=stretch)


def _joined(pieces: list[Piece], tasks: list[Task]) -> list[Log]:
    """Put the stretches of each file back together, with line numbers counted from its top."""
    logs: list[Log] = []
    lines = 0
    for piece in pieces:
        task, part = tasks[piece.number // PIECES_PER_TASK], piece.reading
        if task.stretch and task.stretch.start:
            whole = logs[-1].reading
            whole.refusal = whole.refusal or part.refusal
            whole.rows, whole.kept = whole.rows + part.rows, whole.kept + part.kept
            whole.bad_rows += part.bad_rows
            whole.merged, whole.lacks_model = whole.merged + part.merged, whole.lacks_model or part.lacks_model
            for reason, count in part.skipped.items():
                whole.skipped[reason] = whole.skipped.get(reason, 0) + count
            for line, reason in part.problems:
                if line or (None, reason) not in whole.problems:
                    whole.add_problem(line and line + lines, reason)
            whole.problem_count += part.problem_count - len(part.problems)
        else:
            logs.append(Log(task.file, part))
            lines = 0
        logs[-1].pieces.append((piece.number, lines))
        lines += piece.lines
    return logs
