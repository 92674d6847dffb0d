"""Which files a workspace has read already, and whether they must be read again."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from costcore.ledger.sources import Source, Tags
from costcore.ledger.storage.contents import reader_version
from costcore.ledger.storage.manifest import Manifest
from costcore.readers.sources.files import File
from costcore.readers.tables.mapping import ColumnMapping, given_values, mapped_keys, mapping_for


class Known:
    """A manifest's sources, by the file that they came from."""

    def __init__(self, manifest: Manifest) -> None:
        self.read: defaultdict[str, list[Source]] = defaultdict(list)
        self.refused: defaultdict[str, list[Source]] = defaultdict(list)
        for source in manifest.sources:
            if not source.is_earlier:
                (self.read if source.reading.format else self.refused)[source.origin].append(source)
        self.columns = list({name for source in manifest.sources for name in source.reading.header})

    def needs_reading(self, file: File, retry_refused: bool) -> bool:
        read, refused = self.read.get(file.origin, []), self.refused.get(file.origin, [])
        if refused and not retry_refused and all(_is_current(source, file) for source in refused):
            return False
        if refused or not read:
            return True
        return not all(_is_current(source, file) for source in read) or is_remapped(read, file)

    def new_tags(self, file: File, tags: Tags) -> Iterable[tuple[Source, dict[str, str]]]:
        """The sources of this file that get other tags."""
        for source in self.read.get(file.origin, ()) if file.mappings or tags else ():
            given = {} if source.reading.header else given_values(file.mappings, self.columns)
            if (wanted := {**source.tags, **given, **tags.get(file.origin, {})}) != source.tags:
                yield source, wanted


def is_remapped(sources: Sequence[Source], file: File) -> bool:
    """Whether the mappings that come with the file say something else of one of its tables."""
    for source in sources if file.mappings else ():
        reading = source.reading
        if reading.header:
            wanted = mapping_for(reading.header, [*filter(None, [reading.mapping]), *file.mappings])
        else:  # for a log that is no table, a mapping can say what a key of its usage objects holds
            wanted = next((each for each in reversed(file.mappings) if _maps_usage_keys(each)), None)
        if wanted not in (None, reading.mapping):
            return True
    return False


def _maps_usage_keys(mapping: ColumnMapping) -> bool:
    return bool(mapped_keys([mapping]))


def is_up_to_date(source: Source) -> bool:
    return source.reader == reader_version() and not source.is_damaged


def _is_current(source: Source, file: File) -> bool:
    return source.stamp == file.stamp and is_up_to_date(source)
