"""A file of records, compressed or not, read as a stream."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any

from backports import zstd

from rejoinder.domain.post import Rejection
from rejoinder_stream.sources.fields import UnreadableError
from rejoinder_stream.sources.source import Entry

MAX_RECORD_CHARACTERS = 4 * 1024 * 1024

TOO_LONG = f"the record is longer than {MAX_RECORD_CHARACTERS >> 20} MiB"
CUT_OFF = "the file is cut off here; download it again for the rest"
DAMAGED = "the file is damaged here, or not compressed as its name says"

DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    # Pushshift's files declare a window of 2 GiB.
    ".zst": partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31}),
    ".bz2": bz2.open,
    ".gz": gzip.open,
    ".xz": lzma.open,
}
DAMAGE = (EOFError, OSError, zstd.ZstdError, zlib.error, lzma.LZMAError)


class RecordFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.name
        self._full_name = str(path.resolve())

    @property
    def identity(self) -> str:
        status = self.path.stat()
        return f"{self._full_name} {status.st_size} {status.st_mtime_ns}"

    @contextmanager
    def text(self) -> Iterator[tuple[IO[str], Callable[[], float]]]:
        """With a function that gives the share read. `require_utf8` finds bytes that are not."""
        size = max(self.path.stat().st_size, 1)
        decompress = DECOMPRESSORS.get(self.path.suffix.lower(), nullcontext)
        with self.path.open("rb") as file, decompress(file) as stream:
            yield (
                io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape"),
                lambda: file.tell() / size,
            )

    def rejection(self, position: int, cause: object, progress: float = 1.0) -> Entry:
        return Entry(Rejection(self._full_name, position, str(cause)), position, progress)


def cause_of_damage(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno:
        raise error  # the disk failed, not the file: do not checkpoint past it
    return CUT_OFF if isinstance(error, EOFError) else DAMAGED


def bounded_lines(text: IO[str]) -> Iterator[str]:
    """Of a line past the limit, only enough to show that it is."""
    while line := text.readline(MAX_RECORD_CHARACTERS + 1):
        rest = line
        while rest and not rest.endswith("\n"):
            rest = text.readline(MAX_RECORD_CHARACTERS)
        yield line


def require_utf8(record: str) -> str:
    try:
        record.encode()
    except UnicodeEncodeError:
        raise UnreadableError("not UTF-8 text") from None
    return record
