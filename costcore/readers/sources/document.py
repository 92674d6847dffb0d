"""What a reader is given, wherever its bytes came from."""

import os
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import IO

BUFFER_BYTES = 2**18
HEAD_BYTES = 2**14

Opener = Callable[[], IO[bytes]]


@dataclass(frozen=True)
class Document:
    """Content to read: a plain file, one member of an archive, or a database's rows. It can be opened many times."""

    name: str
    open: Opener
    head: bytes
    sheet: str | None = None
    is_plain: bool = False  # not compressed, so its end can be reached at once

    def last_line(self) -> bytes:
        """The last that is not empty; of a long one, only the end."""
        with self.open() as stream:
            if self.is_plain:
                stream.seek(max(stream.seek(0, os.SEEK_END) - BUFFER_BYTES, 0))
            end = b"".join(deque(iter(partial(stream.read, BUFFER_BYTES), b""), maxlen=2))
        return end.rstrip().rpartition(b"\n")[2]
