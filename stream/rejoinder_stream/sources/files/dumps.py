"""A file of records, compressed or not, read as a stream."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any

from backports import zstd

from rejoinder_stream.sources.fields import UnreadableError

MAX_RECORD_CHARACTERS = 4 * 1024 * 1024

CUT_OFF = "the file is cut off here; download it again for the rest"
DAMAGED = "the file is damaged here, or not compressed as its name says"

DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    # Pushshift's files declare a window of 2 GiB.
    ".zst": partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31}),
    ".bz2": bz2.open,
    ".gz": gzip.open,
    ".xz": lzma.open,
}
_DAMAGE = (EOFError, OSError, zstd.ZstdError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)

FilePath = Path | zipfile.Path


class DamagedError(UnreadableError):
    """The file cannot be read from here on."""


class RecordFile:
    def __init__(self, path: FilePath) -> None:
        self.path, self.name = path, path.name
        if isinstance(path, Path):
            self.full_name, status = str(path.resolve()), path.stat()
            self.size = status.st_size
        else:
            archive = Path(str(path.root.filename))
            self.full_name, status = f"{archive.resolve()}/{path.at}", archive.stat()
            self.size = path.root.getinfo(path.at).file_size
        self.saved_at = int(status.st_mtime)
        self.stamp = f"{self.size} {status.st_mtime_ns}"  # changes with its contents

    @contextmanager
    def text(self, encoding: str = "utf-8-sig") -> Iterator[tuple[IO[str], Callable[[], float]]]:
        """Opens it, with a function that gives the share read. Bad bytes become surrogates."""
        decompress = DECOMPRESSORS.get(self.path.suffix.lower(), nullcontext)
        with reporting_damage(), self.path.open("rb") as file, decompress(file) as stream:
            yield (
                io.TextIOWrapper(stream, encoding, "surrogateescape"),
                lambda: file.tell() / max(self.size, 1),
            )


@contextmanager
def reporting_damage(*further: type[Exception]) -> Iterator[None]:
    """Raises a `DamagedError` in place of any decompressor's error, or one of these."""
    try:
        yield
    except _DAMAGE + further as error:
        if isinstance(error, OSError) and error.errno:
            raise  # the disk failed, not the file: do not checkpoint past it
        raise DamagedError(CUT_OFF if isinstance(error, EOFError) else DAMAGED) from None


def bounded_lines(text: IO[str], limit: int = MAX_RECORD_CHARACTERS) -> Iterator[str]:
    """Yields the lines, but of one past the limit only enough to show that it is."""
    while line := text.readline(limit + 1):
        yield line
        rest = line
        while rest and not rest.endswith("\n"):
            rest = text.readline(MAX_RECORD_CHARACTERS)
