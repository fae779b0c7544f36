"""A file of records, compressed or not, read as a stream."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any

from backports import zstd

from rejoinder.domain.post import Rejection
from rejoinder_stream.sources.source import Entry, Source

MAX_RECORD_CHARACTERS = 4 * 1024 * 1024

TOO_LONG = "the record is longer than"
CUT_OFF = "the file is cut off here; download it again for the rest"
DAMAGED = "the file is damaged here, or not compressed as its name says"

DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    # Pushshift's files declare a window of 2 GiB.
    ".zst": partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31}),
    ".bz2": bz2.open,
    ".gz": gzip.open,
    ".xz": lzma.open,
}
DAMAGE = (EOFError, OSError, zstd.ZstdError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)

FilePath = Path | zipfile.Path


class RecordFile:
    site_suffix = ""  # tells a site that was only guessed from another of its name
    companions: Sequence[Source] = ()  # other files that hold some of its forum's posts

    def __init__(self, path: FilePath) -> None:
        self.path = path
        self.name = path.name
        if isinstance(path, Path):
            self.full_name, self._status = str(path.resolve()), path.stat()
            self.size = self._status.st_size
        else:
            archive = Path(str(path.root.filename))
            self.full_name, self._status = f"{archive.resolve()}/{path.at}", archive.stat()
            self.size = path.root.getinfo(path.at).file_size
        self.saved_at = int(self._status.st_mtime)

    @property
    def identity(self) -> str:
        return f"{self.full_name} {self.size} {self._status.st_mtime_ns}"

    @contextmanager
    def text(self, encoding: str = "utf-8-sig") -> Iterator[tuple[IO[str], Callable[[], float]]]:
        """Opens it, with a function that gives the share read. Bad bytes become surrogates."""
        decompress = DECOMPRESSORS.get(self.path.suffix.lower(), nullcontext)
        with self.path.open("rb") as file, decompress(file) as stream:
            yield (
                io.TextIOWrapper(stream, encoding, "surrogateescape"),
                lambda: file.tell() / max(self.size, 1),
            )

    def rejection(self, position: int, cause: object, progress: float = 1.0) -> Entry:
        return Entry(Rejection(self.full_name, position, str(cause)), position, progress)


def cause_of_damage(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno:
        raise error  # the disk failed, not the file: do not checkpoint past it
    return CUT_OFF if isinstance(error, EOFError) else DAMAGED


def bounded_lines(text: IO[str], limit: int = MAX_RECORD_CHARACTERS) -> Iterator[str]:
    """Yields the lines, but of one past the limit only enough to show that it is."""
    while line := text.readline(limit + 1):
        yield line
        rest = line
        while rest and not rest.endswith("\n"):
            rest = text.readline(MAX_RECORD_CHARACTERS)
