"""JSON records: one on each line, in an array, or indented one after another."""

import json
import re
from collections.abc import Callable, Iterator
from typing import IO

from rejoinder.domain.post import Post, Rejection
from rejoinder_stream.sources.fields import Fields, UnreadableError
from rejoinder_stream.sources.files.dumps import (
    MAX_RECORD_CHARACTERS,
    FilePath,
    RecordFile,
    bounded_lines,
)
from rejoinder_stream.sources.source import Entry

BROKEN = "the JSON is broken or cut off here, and what follows cannot be read"

_DECODER = json.JSONDecoder(strict=False)
# An array, or a first line that leaves its object open.
_NOT_IN_LINES = re.compile(r"\s*(?:\[\s*[][{]|\{(?:.*[\[{])?[ \t]*\n)")
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
_CHARACTERS_A_READ = 65_536
# Some of Pushshift's files have runs of NULs between records, and joined files repeat their mark.
_PADDING = "\0\ufeff \t\n"


class JsonFile(RecordFile):
    def __init__(self, path: FilePath, parse: Callable[[Fields], Post | None]) -> None:
        super().__init__(path)
        self.identity = f"{self.full_name} {self.stamp}"
        self._parse = parse

    def read(self, after: int = 0) -> Iterator[Entry]:
        """Yields the posts, each at its line's number, or in an array at its record's."""
        for number, text, progress in json_texts(self, MAX_RECORD_CHARACTERS):
            if number > after and (entry := self._entry(number, text, progress)):
                yield entry

    def _entry(self, number: int, text: str | UnreadableError, progress: float) -> Entry | None:
        try:
            post = self._parse(Fields(decode(text, MAX_RECORD_CHARACTERS)))
        except UnreadableError as error:
            return Entry(Rejection(self.full_name, number, str(error)), number, progress)
        return Entry(post, number, progress) if post else None


def json_texts(file: RecordFile, limit: int) -> Iterator[tuple[int, str | UnreadableError, float]]:
    """Yields each record's number and text, with the share read. A fault in the file comes last."""
    number = 0
    try:
        with file.text() as (text, _):
            split = _values if _NOT_IN_LINES.match(text.read(200)) else bounded_lines
        with file.text() as (text, progress):
            for number, record in enumerate(split(text, limit), start=1):
                if not record.isspace():
                    yield number, record, progress()
    except UnreadableError as error:
        yield number + 1, error, 1.0


def decode(record: str | UnreadableError, limit: int) -> object:
    """Gives the value of a record from `json_texts`, or raises why it has none."""
    if isinstance(record, UnreadableError):
        raise record
    if len(record) > limit:
        raise UnreadableError(f"the record is longer than {limit >> 20} MiB")
    try:
        record.encode()
        return _DECODER.decode(record.strip(_PADDING))
    except UnicodeEncodeError:
        raise UnreadableError("not UTF-8 text") from None
    except RecursionError:
        raise UnreadableError("JSON nested too deeply") from None
    except ValueError:
        raise UnreadableError("not valid JSON") from None


def _values(text: IO[str], limit: int) -> Iterator[str]:
    """Yields each record's text. Without lines to go by, nothing after a broken one can be found.

    ijson would stop at a NaN, and json-stream at half an emoji. Scripts write both.
    """
    held, start = "", 0
    while True:
        start = _BETWEEN_RECORDS.match(held, start).end()  # type: ignore[union-attr]
        try:
            end = _DECODER.raw_decode(held, start)[1]
        except (ValueError, RecursionError):
            held, start = held[start:], 0
            more = text.read(max(_CHARACTERS_A_READ, len(held)))
            if len(held) > limit or (held and not more):
                raise UnreadableError(BROKEN) from None
            if not more:
                return
            held += more
        else:
            yield held[start:end]
            start = end
