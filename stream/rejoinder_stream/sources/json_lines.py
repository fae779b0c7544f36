"""A file of one JSON record a line, compressed or not, read as a stream."""

import bz2
import gzip
import json
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any

from backports import zstd

from rejoinder.records import Post, Rejection
from rejoinder_stream.sources.fields import Fields, UnreadableError
from rejoinder_stream.sources.source import Entry

MAX_LINE_BYTES = 4 * 1024 * 1024

CUT_OFF = "the compressed file is cut off here; download it again for the rest"
DAMAGED = "the file is damaged here, or not compressed as its name says"

DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    # Pushshift's files declare a window of 2 GiB.
    ".zst": partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31}),
    ".bz2": bz2.open,
    ".gz": gzip.open,
    ".xz": lzma.open,
}
_DAMAGE = (EOFError, OSError, zstd.ZstdError, zlib.error, lzma.LZMAError)


class JsonLines:
    def __init__(self, path: Path, parse: Callable[[Fields], Post]) -> None:
        self.path = path
        self.name = path.name
        self._parse = parse
        self._full_name = str(path.resolve())

    @property
    def identity(self) -> str:
        status = self.path.stat()
        return f"{self._full_name} {status.st_size} {status.st_mtime_ns}"

    def read(self, after: int = 0) -> Iterator[Entry]:
        """Positions are line numbers."""
        size = self.path.stat().st_size
        decompress = DECOMPRESSORS.get(self.path.suffix.lower(), nullcontext)
        number = 0
        with self.path.open("rb") as file, decompress(file) as stream:
            try:
                for number, line in enumerate(_lines(stream), start=1):
                    if number > after and line.strip():
                        yield Entry(self._record(line, number), number, file.tell() / size)
            except _DAMAGE as error:
                if isinstance(error, OSError) and error.errno:
                    raise  # the disk failed, not the file: do not bookmark past it
                if number >= after:
                    cause = CUT_OFF if isinstance(error, EOFError) else DAMAGED
                    yield Entry(Rejection(self._full_name, number + 1, cause), number + 1, 1.0)

    def _record(self, line: bytes, number: int) -> Post | Rejection:
        try:
            return self._parse(Fields(_decode(line)))
        except UnreadableError as error:
            return Rejection(self._full_name, number, str(error))


def _lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Of a line past the limit, only enough to show that it is."""
    while line := stream.readline(MAX_LINE_BYTES + 1):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = stream.readline(MAX_LINE_BYTES)
        yield line


def _decode(line: bytes) -> object:
    if len(line) > MAX_LINE_BYTES:
        raise UnreadableError(f"the line is longer than {MAX_LINE_BYTES >> 20} MiB")
    try:
        # Some of Pushshift's files have runs of NUL bytes between records.
        return json.loads(line.strip(b"\0").decode("utf-8-sig"), strict=False)
    except UnicodeDecodeError:
        raise UnreadableError("not UTF-8 text") from None
    except RecursionError:
        raise UnreadableError("JSON nested too deeply") from None
    except ValueError:
        raise UnreadableError("not valid JSON") from None
