"""One person's calls as a file for the team: counts, models, times and labels, with no text and no paths."""

import os
import re
import socket
from dataclasses import dataclass
from pathlib import Path

from costcore.errors import CostcoreError
from costcore.ledger.ledger import IS_A_ROW, Ledger, now, read_ledger
from costcore.ledger.saving import saved_ledger
from costcore.ledger.scratch import disk_errors
from costcore.ledger.sql import digest
from costcore.readers.reader import Progress, Shared
from costcore.readers.sources.files import File, find_files


@dataclass(frozen=True)
class SharedFile:
    path: Path
    ledger: Ledger
    rows: int
    tools: list[str]


def share(files: list[File], user: str, folder: Path, with_paths: bool, progress: Progress | None = None) -> SharedFile:
    """Each machine has a file of its own, which keeps the calls that the agent has deleted since the last run."""
    name = re.sub(r"[^\w@.+-]+", "-", user).strip("-.")[:60] or "user"
    path = folder.expanduser() / f"{name}-{digest(user, socket.gethostname(), str(Path.home()))[:8]}.parquet"
    earlier = find_files([path]) if path.exists() else []
    files = [file for file in files if Path(file.origin).parent != path.parent.resolve()]
    ledger = read_ledger([*earlier, *files], progress, with_pieces=True)
    for source in ledger.sources:
        if earlier and source.origin == earlier[0].origin and source.reading.refusal:
            raise CostcoreError(f"{path} cannot be read, and it may hold your history: {source.reading.refusal}.")
    with ledger.connection.cursor() as cursor:
        tally = dict(
            cursor.execute(f"SELECT source, count(*) FROM {ledger.counted} WHERE {IS_A_ROW} GROUP BY 1").fetchall()
        )
    if files and not tally and all(source.reading.refusal for source in ledger.sources):
        first = ledger.sources[0]
        raise CostcoreError(f"No file could be read. {first.name}: {first.reading.refusal}.")
    content = saved_ledger(ledger, Shared(user, now()), with_paths)
    with disk_errors(folder):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.stem}.{os.getpid()}.draft")
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    tools = sorted({source.reading.format or "" for source in ledger.sources if source.number in tally})
    return SharedFile(path, ledger, sum(tally.values()), tools)
