"""Share the reading of many or large files among processes."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

import msgspec

from costcore.errors import CostcoreError
from costcore.readers.parallel.byte_ranges import ByteRange, byte_ranges_of
from costcore.readers.parallel.jobs import OUTCOMES_PER_TASK, Detail, Job, Task, receive, run_job, send
from costcore.readers.parallel.processes import Worker, start_workers
from costcore.readers.parallel.spool import Log, Outcome, Spool, SpoolFull, spool_paths
from costcore.readers.reader import Progress
from costcore.readers.sources.files import File

Answers = Iterator[tuple[list[Task], list[Outcome]]]

JOB_BYTES = 8 * 2**20
MAX_WORKERS = 8


def read_files(
    files: list[File],
    folder: Path,
    progress: Progress | None = None,
    detail: Detail | None = None,
    tails: Mapping[str, ByteRange] | None = None,
    on_start: Callable[[], object] = lambda: None,
) -> Spool:
    """Read every file into spool files in `folder`. Of a file whose origin is in `tails`, only that range is read.

    `on_start` is the place to start threads, since workers start sooner in a process that has none.
    """
    detail, tasks = detail or Detail(), list[Task]()
    for file in files:
        if tails and file.origin in tails:
            ranges = [tails[file.origin]]
        else:
            ranges = byte_ranges_of(file, JOB_BYTES, min(_cores(), MAX_WORKERS), detail.with_pieces)
        tasks += [Task(number, file, each) for number, each in enumerate(ranges, len(tasks))] or [
            Task(len(tasks), file)
        ]
    total, groups = sum(map(_size, tasks)), list(_grouped(tasks))
    count = min(_cores(), len(groups), MAX_WORKERS) if total > 3 * JOB_BYTES else 1
    if count == 1:
        on_start()
        answers: Answers = ((group, run_job(Job(group, str(folder / "0"), detail))) for group in groups)
    else:
        answers = _run_in_workers(groups, folder, count, detail, on_start)
    outcomes: list[Outcome] = []
    done = 0
    for group, answer in answers:
        outcomes += answer
        done += sum(map(_size, group))
        if progress:
            progress(done, total)
    outcomes.sort(key=lambda outcome: outcome.number)
    fields = {field for outcome in outcomes for field in outcome.fields}
    return Spool(spool_paths(folder), _joined(outcomes, tasks), fields)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _size(task: Task) -> int:
    return task.byte_range.end - task.byte_range.start if task.byte_range else task.file.size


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


def _run_in_workers(
    groups: list[list[Task]], folder: Path, count: int, detail: Detail, on_start: Callable[[], object]
) -> Answers:
    waiting: SimpleQueue[list[Task]] = SimpleQueue()
    finished: SimpleQueue[tuple[list[Task], bytes]] = SimpleQueue()
    for group in groups:
        waiting.put(group)

    def feed(worker: Worker, spool: Path) -> None:
        with suppress(Empty, OSError), worker.jobs, worker.answers:
            while True:
                group, answer = waiting.get_nowait(), b""
                try:
                    send(worker.jobs, Job([_own_bytes(task) for task in group], str(spool), detail))
                    answer = receive(worker.answers)
                finally:
                    finished.put((group, answer))

    workers = start_workers(count)
    try:
        for number, worker in enumerate(workers):
            Thread(target=feed, args=(worker, folder / str(number)), daemon=True).start()
        on_start()
        for _ in groups:
            group, answer = finished.get()
            if not answer:
                raise CostcoreError(f"A worker stopped while reading {group[0].file.name}; nothing was imported.")
            outcomes = msgspec.msgpack.decode(answer, type=list[Outcome] | str)
            if isinstance(outcomes, str):
                raise SpoolFull(outcomes)
            yield group, outcomes
    finally:
        for worker in workers:
            worker.stop()


def _own_bytes(task: Task) -> Task:
    """A worker is sent only its own byte range of an upload."""
    file, byte_range = task.file, task.byte_range
    if file.data is None or byte_range is None:
        return task
    file = msgspec.structs.replace(file, data=file.data[byte_range.start : byte_range.end])
    byte_range = msgspec.structs.replace(byte_range, start=0, end=byte_range.end - byte_range.start)
    return msgspec.structs.replace(task, file=file, byte_range=byte_range)


def _joined(outcomes: list[Outcome], tasks: list[Task]) -> list[Log]:
    """Put the byte ranges of each file back together, with line numbers counted from its top."""
    logs: list[Log] = []
    lines = 0
    for outcome in outcomes:
        task = tasks[outcome.number // OUTCOMES_PER_TASK]
        if task.byte_range and logs and logs[-1].file is task.file:
            logs[-1].reading.extend(outcome.reading, lines)
        else:
            logs.append(Log(task.file, outcome.reading))
            lines = task.byte_range.lines_before if task.byte_range else 0
        log = logs[-1]
        log.ranges.append((outcome.number, lines))
        log.lacks_ids |= outcome.lacks_ids
        log.has_weak_ids |= outcome.has_weak_ids
        lines += outcome.lines
    return logs
