"""A job reads some files, or byte ranges of files, into a spool.

Run as a module, this is a worker: it answers each job on standard input with its outcomes.
"""

import gc
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import msgspec

from costcore.calls import Call
from costcore.errors import UnreadableFile
from costcore.readers.call_columns import CallColumns
from costcore.readers.detect import read_document
from costcore.readers.formats.own.saved_ledger import one_for_each_tool
from costcore.readers.parallel.byte_ranges import ByteRange, read_range
from costcore.readers.parallel.spool import Outcome, SpoolFull, SpoolWriter
from costcore.readers.reader import Batches, Reading
from costcore.readers.sources.files import File, documents

OUTCOMES_PER_TASK = 2**24


class Detail(msgspec.Struct, frozen=True):
    """How much of each call is wanted, and the key for the digests of text."""

    key: str = ""
    dimensions: frozenset[str] | None = None
    with_pieces: bool = False
    unwanted: frozenset[str] = frozenset()  # fields that need not reach the spool


class Task(msgspec.Struct, frozen=True):
    number: int
    file: File
    byte_range: ByteRange | None = None


class Job(msgspec.Struct, frozen=True):
    tasks: list[Task]
    spool: str  # a path, less its suffix
    detail: Detail


def run_job(job: Job) -> list[Outcome]:
    writer = SpoolWriter(Path(job.spool), job.detail.key, job.detail.unwanted)
    outcomes = [outcome for task in job.tasks for outcome in _run_task(task, job.detail, writer)]
    writer.flush()
    return outcomes


def _run_task(task: Task, detail: Detail, writer: SpoolWriter) -> list[Outcome]:
    outcomes: list[Outcome] = []

    def begin(name: str) -> Outcome:
        reading = Reading(name, dimensions=detail.dimensions, with_pieces=detail.with_pieces)
        outcomes.append(Outcome(task.number * OUTCOMES_PER_TASK + len(outcomes), reading))
        return outcomes[-1]

    if task.byte_range:
        outcome = begin(task.file.name)
        with _refusing(outcome.reading):
            writer.write(_calls(read_range(task.file, task.byte_range, outcome.reading), outcome), outcome)
        outcome.lines = task.byte_range.lines or outcome.lines
        return outcomes
    whole = Reading(task.file.name)
    with _refusing(whole):
        for document in (each for found in documents(task.file) for each in one_for_each_tool(found)):
            outcome = begin(document.name)
            with _refusing(outcome.reading):
                writer.write(_calls(read_document(document, outcome.reading, task.file.mappings), outcome), outcome)
    if whole.refusal or not outcomes:
        begin(task.file.name).reading.refusal = whole.refusal or "the archive is empty"
    return outcomes


def _calls(batches: Batches, outcome: Outcome) -> Iterator[list[Call] | CallColumns]:
    for reader, calls in batches:
        outcome.lines = reader.line
        outcome.reading.is_agent |= reader.is_agent
        yield calls


@contextmanager
def _refusing(reading: Reading) -> Iterator[None]:
    try:
        yield
    except SpoolFull:
        raise
    except UnreadableFile as error:
        reading.refusal = str(error)
    except Exception as error:
        from zipfile import BadZipFile

        if isinstance(error, OSError) and error.strerror:
            reading.refusal = error.strerror.lower()
        elif isinstance(error, BadZipFile | zlib.error | EOFError | OSError | NotImplementedError):
            reading.refusal = "the archive is damaged or cut off"
        else:  # the error's own text could quote a prompt
            reading.refusal = f"its content is not what its format promises ({type(error).__name__})"
    if reading.refusal:
        reading.kept = 0


def send(stream: IO[bytes], message: object) -> None:
    data = msgspec.msgpack.encode(message)
    stream.write(len(data).to_bytes(8))
    stream.write(data)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    """The next message; empty once the other side has gone."""
    return stream.read(int.from_bytes(stream.read(8)))


def answer_jobs(jobs: IO[bytes], answers: IO[bytes]) -> None:
    """What a worker does, until the other side has gone."""
    gc.freeze()
    gc.set_threshold(100_000)
    while message := receive(jobs):
        try:
            send(answers, run_job(msgspec.msgpack.decode(message, type=Job)))
        except SpoolFull as error:
            send(answers, str(error))


if __name__ == "__main__":
    answer_jobs(sys.stdin.buffer, sys.stdout.buffer)
