"""JSON records: one on each line, in an array, or indented one after another."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from rejoinder.domain.post import Post
from rejoinder_stream.sources.fields import Fields, UnreadableError
from rejoinder_stream.sources.files.dumps import (
    DAMAGE,
    MAX_RECORD_CHARACTERS,
    TOO_LONG,
    RecordFile,
    bounded_lines,
    cause_of_damage,
    require_utf8,
)
from rejoinder_stream.sources.source import Entry

BROKEN = "the JSON is broken or cut off here, and what follows cannot be read"

_DECODER = json.JSONDecoder(strict=False)
_NOT_IN_LINES = re.compile(r"\s*(?:\[\s*[{\]]|\{[ \t]*\n)")
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
_CHARACTERS_A_READ = 65_536
# Some of Pushshift's files have runs of NULs between records, and joined files repeat their mark.
_PADDING = "\0\ufeff \t\n"


class JsonFile(RecordFile):
    def __init__(self, path: Path, parse: Callable[[Fields], Post]) -> None:
        super().__init__(path)
        self._parse = parse

    def read(self, after: int = 0) -> Iterator[Entry]:
        """Positions are line numbers, or in an array the records' numbers."""
        number = 0
        try:
            split = bounded_lines if self._is_in_lines() else _values
            with self.text() as (text, progress):
                for number, record in enumerate(split(text), start=1):
                    if number > after and not record.isspace():
                        yield self._entry(record, number, progress())
        except (*DAMAGE, UnreadableError) as error:
            cause = error if isinstance(error, UnreadableError) else cause_of_damage(error)
            if number >= after:
                yield self.rejection(number + 1, cause)

    def _is_in_lines(self) -> bool:
        with self.text() as (text, _):
            return not _NOT_IN_LINES.match(text.read(20))

    def _entry(self, record: str, number: int, progress: float) -> Entry:
        try:
            return Entry(self._parse(Fields(_decode(record))), number, progress)
        except UnreadableError as error:
            return self.rejection(number, error, progress)


def _decode(record: str) -> object:
    if len(record) > MAX_RECORD_CHARACTERS:
        raise UnreadableError(TOO_LONG)
    try:
        return _DECODER.decode(require_utf8(record).strip(_PADDING))
    except RecursionError:
        raise UnreadableError("JSON nested too deeply") from None
    except ValueError:
        raise UnreadableError("not valid JSON") from None


def _values(text: IO[str]) -> Iterator[str]:
    """Each record's own text. Without lines to go by, nothing after a broken one can be found."""
    held, start = "", 0
    while True:
        start = _BETWEEN_RECORDS.match(held, start).end()  # type: ignore[union-attr]
        try:
            end = _DECODER.raw_decode(held, start)[1]
        except (ValueError, RecursionError):
            held, start = held[start:], 0
            more = text.read(max(_CHARACTERS_A_READ, len(held)))
            if len(held) > MAX_RECORD_CHARACTERS or (held and not more):
                raise UnreadableError(BROKEN) from None
            if not more:
                return
            held += more
        else:
            yield held[start:end]
            start = end
