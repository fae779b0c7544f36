"""Finds the dumps and corpora in the paths that a user gives."""

import logging
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from rejoinder.errors import RejoinderError
from rejoinder.pseudonyms import Pseudonyms
from rejoinder.records import Post, Rejection
from rejoinder_stream.sources.convokit import UTTERANCES, UtteranceParser
from rejoinder_stream.sources.json_lines import CUT_OFF, DAMAGED, DECOMPRESSORS, JsonLines
from rejoinder_stream.sources.reddit_json import parse_post

_SUFFIXES = (".ndjson", ".jsonl", ".json", *DECOMPRESSORS)
_REMEDY = (
    "Give a Pushshift or Arctic Shift dump (UTF-8, one JSON object a line; plain, .zst, .bz2, .gz "
    "or .xz) or a ConvoKit folder."
)
_LINES_TRIED = 1000

log = logging.getLogger(__name__)


def find_sources(paths: Iterable[Path], pseudonyms: Pseudonyms) -> list[JsonLines]:
    """Checked before any is read, with submissions first so that their comments need not wait."""
    found: dict[Path, tuple[JsonLines, bool]] = {}
    for path in paths:
        if not (path.is_dir() or path.is_file()):
            cause = "is not a regular file" if path.exists() else "does not exist"
            raise RejoinderError(f"{path} {cause}. {_REMEDY}")
        dumps = {entry[0].path.resolve(): entry for entry in _dumps_in(path, pseudonyms)}
        if not dumps:
            raise RejoinderError(f"{path} holds no dump. {_REMEDY}")
        found |= dumps
    return [source for source, _ in sorted(found.values(), key=lambda entry: not entry[1])]


def _dumps_in(path: Path, pseudonyms: Pseudonyms) -> Iterator[tuple[JsonLines, bool]]:
    """Each source, and whether it starts with a submission."""
    for file in _files_under(path) if path.is_dir() else [path]:
        if file.name.lower() == UTTERANCES:
            source = JsonLines(file, UtteranceParser(file.parent, pseudonyms))
        else:
            source = JsonLines(file, partial(parse_post, pseudonyms=pseudonyms))
        first = _first_post(source)
        if isinstance(first, Post):
            yield source, not first.is_comment
            continue
        cause = f"line {first.position}: {first.cause}" if first else "it is empty"
        if first and first.cause in ((CUT_OFF, DAMAGED) if path.is_dir() else (CUT_OFF,)):
            yield source, False  # a download that failed is counted and recorded, like any fault
        elif path.is_dir():
            log.warning("Passing over %s, which is not a dump (%s).", file, cause)
        else:
            array = " A JSON array converts with jq -c '.[]'." * ("JSON" in cause)
            raise RejoinderError(f"{file} is not a dump ({cause}). {_REMEDY}{array}")


def _files_under(folder: Path) -> Iterator[Path]:
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    if corpus := [entry for entry in entries if entry.name.lower() == UTTERANCES]:
        yield from corpus
        return
    for entry in entries:
        name = entry.name.lower()
        if entry.is_dir():
            yield from _files_under(entry)
        # Unpacking a dump leaves a name such as RC_2020-01 or AskReddit_comments.
        elif name.endswith((*_SUFFIXES, "_comments", "_submissions")) or name.startswith(
            ("rc_", "rs_")
        ):
            yield entry


def _first_post(source: JsonLines) -> Post | Rejection | None:
    """Or else what was wrong with the first line."""
    fault: Rejection | None = None
    for entry in islice(source.read(), _LINES_TRIED):
        if isinstance(entry.record, Post):
            return entry.record
        fault = fault or entry.record
    return fault
