"""Before anything is read: which changed files have moved, have grown, or must be read whole."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from costcore.ledger.sources import Contents, Source
from costcore.ledger.storage.contents import contents_of
from costcore.ledger.storage.known_files import Known, is_remapped, is_up_to_date
from costcore.readers.parallel.byte_ranges import ByteRange, tail_of
from costcore.readers.sources.files import File, find_files, with_mappings
from costcore.readers.tables.mapping import ColumnMapping, mapping_for

_UPLOAD = "upload:"
_NAMESAKES = 5  # a new file may be the corrected form of one of the last few uploads with its name


@dataclass
class Plan:
    """How to read one file. `earlier` are the sources that it may be a later form of."""

    file: File
    earlier: list[Source] = field(default_factory=list)
    contents: Contents | None = None
    same_bytes: bool = False
    has_grown: bool = False
    is_remapped: bool = False
    tail: ByteRange | None = None

    @property
    def continues(self) -> bool:
        return self.same_bytes or self.has_grown


def plans_for(files: list[File], known: Known, saved: Sequence[ColumnMapping]) -> list[Plan]:
    sizes = {source.contents.size for sources in known.read.values() for source in sources if source.contents}
    uploads: defaultdict[str, list[Source]] = defaultdict(list)
    on_disk: defaultdict[str, list[Source]] = defaultdict(list)
    for origin, sources in known.read.items():
        if origin.startswith(_UPLOAD):
            uploads[sources[0].name.removesuffix(sources[0].member)] += sources
        elif os.path.isabs(origin):  # noqa: PTH117
            on_disk[os.path.basename(origin)] += sources  # noqa: PTH119
    plans = []
    for file in files:
        own = known.read.get(file.origin, [])
        plan = Plan(file, own, is_remapped=is_remapped(own, file))
        if not own:
            namesakes = uploads[os.path.basename(file.origin) if file.path else file.name]  # noqa: PTH119
            if file.path is None:
                namesakes = [*namesakes, *filter(_has_left_its_path, on_disk[file.name])]
            latest = sorted(namesakes, key=lambda source: -source.imported)
            origins = list(dict.fromkeys(source.origin for source in latest))[:_NAMESAKES]
            plan.earlier = [source for source in latest if source.origin in origins]
        if plan.earlier or file.size in sizes:
            _compare(plan)
        plan.file = with_mappings([file], _remembered(own, saved))[0]
        plans.append(plan)
    return plans


def _has_left_its_path(source: Source) -> bool:
    """A file that is still as it was read is another file than an upload of its name."""
    return not Path(source.origin).is_file() or all(file.stamp != source.stamp for file in find_files([source.origin]))


def moves(plans: list[Plan], known: Known) -> list[tuple[Plan, list[Source]]]:
    """The files that hold exactly what another path held, as when logs are rotated, each with that path's sources."""
    left = {plan.file.origin for plan in plans if not plan.continues}
    by_contents: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    for origin, sources in known.read.items():
        contents = sources[0].contents
        if contents and not origin.startswith(_UPLOAD) and all(map(is_up_to_date, sources)):
            by_contents[contents.size, contents.digest].append(origin)
    found = []
    for plan in plans:
        if plan.contents and plan.file.path and not plan.continues:
            origins = by_contents[plan.contents.size, plan.contents.digest]
            origin = next((each for each in origins if each in left or not Path(each).exists()), "")
            if origin and origin != plan.file.origin and not is_remapped(known.read[origin], plan.file):
                origins.remove(origin)
                found.append((plan, known.read[origin]))
    return found


def is_only_touched(plan: Plan) -> bool:
    """An agent's database can change in the file beside it, while its own bytes stay the same."""
    is_settled = all(is_up_to_date(source) and not source.reading.is_agent for source in plan.earlier)
    return plan.same_bytes and is_settled and not plan.is_remapped


def _compare(plan: Plan) -> None:
    file, latest = plan.file, next(iter(plan.earlier), None)
    before = latest.contents if latest else None
    plan.contents, starts_alike = contents_of(file, before)
    if latest is None:
        return
    is_same_size = before is not None and before.size == file.size
    plan.has_grown = starts_alike and not is_same_size
    plan.same_bytes = latest.origin == file.origin and (
        (starts_alike and is_same_size and not latest.reading.is_agent)
        or (latest.stamp == file.stamp and not latest.reading.refusal)
    )
    if plan.continues:
        plan.earlier = [source for source in plan.earlier if source.origin == latest.origin]
    can_resume = plan.has_grown and file.path and len(plan.earlier) == 1 and is_up_to_date(latest)
    if can_resume and not plan.is_remapped and before and before.resume_at * 2 > file.size:
        tail = tail_of(file, before.resume_at, before.lines)
        plan.tail = tail if tail and tail.format in ("", latest.reading.format) else None


def _remembered(own: list[Source], saved: Sequence[ColumnMapping]) -> list[ColumnMapping]:
    """A table that was read before keeps its own mapping, whatever was saved for its header since."""
    tables = [source.reading for source in own if source.reading.header]
    others = [mapping for mapping in saved if not any(mapping_for(table.header, [mapping]) for table in tables)]
    return [*others, *(source.reading.mapping for source in own if source.reading.mapping)]
