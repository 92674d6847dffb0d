"""Gzip, zstd and zip files to the documents inside them, within limits of size and depth."""

import io
import posixpath
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, TYPE_CHECKING, Any, cast

from costcore.errors import UnreadableFile
from costcore.readers.sources.companions import CLUTTER, COMPANIONS, companions_among, is_no_log, joined
from costcore.readers.sources.document import BUFFER_BYTES, HEAD_BYTES, Document, Opener
from costcore.readers.sources.workbooks import check_extent, sheets

if TYPE_CHECKING:
    import zipfile

MAX_EXPANDED_BYTES = 64 * 2**30
MAX_EXPANSION = 500  # times the packed size, once past a gigabyte
MAX_ARCHIVE_DEPTH = 3

# How each kind of file begins.
_GZIP = b"\x1f\x8b"
_ZIP_ZSTD = 93
_ZSTD = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")  # the second is a note that pzstd puts first
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_SQLITE = b"SQLite format 3\0"
_SQLITE_WAL = (b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83")
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"  # Excel before 2007, or any workbook with a password


def is_packed(head: bytes) -> bool:
    """Whether a file with these first four bytes must be read whole, and never from an offset."""
    return head.startswith((_GZIP, *_ZSTD, *_ZIP, _SQLITE[:4]))


class Allowance:
    """How much an archive may still expand to."""

    def __init__(self, packed: int) -> None:
        self.limit = self.left = min(MAX_EXPANDED_BYTES, max(2**30, packed * MAX_EXPANSION))

    def check(self, size: int) -> None:
        if size > self.left:
            raise UnreadableFile(f"the archive expands to more than {self.limit / 2**30:.0f} GB; unpack it first")


def unpack(
    name: str, opener: Opener, allowance: Allowance, path: str | None = None, depth: int = 0
) -> Iterator[Document]:
    """`path` is given where the content is a file on disk, as it stands."""
    with opener() as stream:
        head = stream.read(HEAD_BYTES)
    document = Document(name, opener, head, is_plain=depth == 0)
    if head.startswith(_OLD_WORKBOOK):
        yield from sheets(document)
    elif head.startswith(_SQLITE):
        from costcore.readers.sources.sqlite import database_document

        yield database_document(document, path, allowance.check)
    elif head.startswith(_SQLITE_WAL):
        raise UnreadableFile(
            "this file holds the newest rows of a database that was in use, and those rows were not read; "
            "close the agent and copy the database again"
        )
    elif not head.startswith((_GZIP, *_ZSTD, *_ZIP)):
        yield document
    elif depth == MAX_ARCHIVE_DEPTH:
        raise UnreadableFile(f"archives are nested more than {MAX_ARCHIVE_DEPTH} deep")
    elif head.startswith(_ZIP):
        yield from _members(document, allowance, depth)
    else:
        expand = _gzip_file if head.startswith(_GZIP) else _zstd_file

        def expanded() -> IO[bytes]:
            return io.BufferedReader(_Expanded(opener(), expand, allowance), BUFFER_BYTES)

        yield from unpack(name, expanded, allowance, depth=depth + 1)


def expanded_zstd(packed: bytes) -> bytes:
    """One compressed value, such as a cell of a database."""
    with io.BufferedReader(_Expanded(io.BytesIO(packed), _zstd_file, Allowance(0))) as stream:
        return stream.read()


_Expanding = tuple[io.BufferedIOBase, type[Exception]]  # a stream, and the error that its library raises for damage


def _gzip_file(packed: IO[bytes]) -> _Expanding:
    import gzip
    import zlib

    return gzip.GzipFile(fileobj=packed), zlib.error


def _zstd_file(packed: IO[bytes]) -> _Expanding:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return zstd.ZstdFile(packed), zstd.ZstdError


class _Expanded(io.RawIOBase):
    """A compressed stream, which states no size, held to its allowance."""

    def __init__(self, packed: IO[bytes], expand: Callable[[IO[bytes]], _Expanding], allowance: Allowance) -> None:
        self._packed, self._allowance = packed, allowance
        self._stream, self._damage = expand(packed)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._stream.seek(offset, whence)

    def tell(self) -> int:
        return self._stream.tell()

    def readinto(self, buffer: Any) -> int:
        try:
            size = self._stream.readinto1(buffer)
        except self._damage:
            raise UnreadableFile("the archive is damaged or cut off") from None
        self._allowance.check(self._stream.tell())
        return size

    def close(self) -> None:
        self._packed.close()
        super().close()


def _zip_file(stream: IO[bytes]) -> "zipfile.ZipFile":
    """Inspect packs its logs' members with zstd, which Python's own module reads only from version 3.14."""
    import zipfile

    archive = zipfile.ZipFile(stream)
    if sys.version_info < (3, 14) and any(member.compress_type == _ZIP_ZSTD for member in archive.infolist()):
        from backports.zstd.zipfile import ZipFile

        return cast(zipfile.ZipFile, ZipFile(stream))
    return archive


def _members(packed: Document, allowance: Allowance, depth: int) -> Iterator[Document]:
    with packed.open() as stream, _zip_file(stream) as archive:
        size = sum(member.file_size for member in archive.infolist())
        allowance.check(size)
        allowance.left -= size
        names = set(archive.namelist())
        if {"[Content_Types].xml", "META-INF/manifest.xml"} & names:
            for name in names:
                if name.startswith("xl/worksheets/"):
                    check_extent(archive.open(name))
            yield from sheets(packed)
            return

        def open_member(member: "zipfile.ZipInfo | str") -> IO[bytes]:
            return io.BufferedReader(cast(io.RawIOBase, archive.open(member)), BUFFER_BYTES)

        for member in archive.infolist():
            folder, name = posixpath.split(member.filename)
            logs_beside = [log for log in COMPANIONS if posixpath.join(folder, log) in names]
            if member.is_dir() or CLUTTER.intersection(member.filename.split("/")):
                continue
            if name in companions_among(logs_beside) or is_no_log(name):
                continue
            if member.flag_bits & 1:
                raise UnreadableFile("the archive needs a password; unpack it first")
            opener: Opener = partial(open_member, member)
            if name in COMPANIONS:
                beside = [posixpath.join(folder, companion) for companion in COMPANIONS[name]]
                opener = joined([opener, *(partial(open_member, each) for each in beside if each in names)])
            yield from unpack(f"{packed.name}/{member.filename}", opener, allowance, depth=depth + 1)
