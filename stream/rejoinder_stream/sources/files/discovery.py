"""Finds the dumps, tables and corpora in the paths that a user gives."""

import logging
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from rejoinder.domain.post import REDDIT, Post, Rejection, Site
from rejoinder.errors import RejoinderError
from rejoinder.pseudonyms import Pseudonyms
from rejoinder_stream.sources.files.convokit import UTTERANCES, UtteranceParser
from rejoinder_stream.sources.files.dumps import CUT_OFF, DAMAGED, DECOMPRESSORS
from rejoinder_stream.sources.files.json_file import JsonFile
from rejoinder_stream.sources.files.tables import table
from rejoinder_stream.sources.files.tables.columns import LACKS_A_COLUMN
from rejoinder_stream.sources.files.tables.formats import NO_HEADER
from rejoinder_stream.sources.reddit_json import parse_post
from rejoinder_stream.sources.source import Source

_SUFFIXES = (".ndjson", ".jsonl", ".json", *table.SUFFIXES, *DECOMPRESSORS)
_REMEDY = (
    "Give a Pushshift or Arctic Shift dump, a .csv, .tsv or .parquet table of comments, "
    "or a ConvoKit folder."
)
_FOR_A_TABLE = "docs/sources.md lists the names and forms that a table may use."
_RECORDS_TRIED = 1000

log = logging.getLogger(__name__)


def find_sources(
    paths: Iterable[Path], pseudonyms: Pseudonyms, site: Site | None = None
) -> list[Source]:
    """Checked before any is read, with submissions first so that their comments need not wait.

    `site` overrules what the files say of their site.
    """
    found: dict[str, tuple[Source, bool]] = {}
    for path in paths:
        if not (path.is_dir() or path.is_file()):
            cause = "is not a regular file" if path.exists() else "does not exist"
            raise RejoinderError(f"{path} {cause}. {_REMEDY}")
        sources = {entry[0].identity: entry for entry in _sources_in(path, pseudonyms, site)}
        if not sources:
            raise RejoinderError(f"{path} holds no dump. {_REMEDY}")
        found |= sources
    return [source for source, _ in sorted(found.values(), key=lambda entry: not entry[1])]


def _sources_in(
    path: Path, pseudonyms: Pseudonyms, site: Site | None
) -> Iterator[tuple[Source, bool]]:
    """Each source, and whether it starts with a submission."""
    for file in _files_under(path) if path.is_dir() else [path]:
        source = _source(file, pseudonyms, site)
        first = _first_post(source)
        if isinstance(first, Post):
            yield source, not first.is_comment
            continue
        cause = f"line {first.position}: {first.cause}" if first else "it is empty"
        if first and (first.cause == CUT_OFF or (path.is_dir() and _held_comments(file, first))):
            yield source, False  # counted and recorded, like any fault
        elif path.is_dir():
            log.warning("Passing over %s, which holds no comments (%s).", file, cause)
        else:
            remedy = _FOR_A_TABLE if _is_table(file) else _REMEDY
            raise RejoinderError(f"{file} cannot be read ({cause}). {remedy}")


def _held_comments(file: Path, fault: Rejection) -> bool:
    """As against a file of another kind, which a folder may well hold."""
    is_table = _is_table(file) and fault.cause != NO_HEADER
    return fault.cause == DAMAGED or (is_table and not fault.cause.startswith(LACKS_A_COLUMN))


def _is_table(file: Path) -> bool:
    unpacked = Path(file.stem) if file.suffix.lower() in DECOMPRESSORS else file
    return unpacked.suffix.lower() in table.SUFFIXES


def _source(file: Path, pseudonyms: Pseudonyms, site: Site | None) -> Source:
    if file.name.lower() == UTTERANCES:
        return JsonFile(file, UtteranceParser(file.parent, pseudonyms, site))
    if _is_table(file):
        return table.Table(file, pseudonyms, site)
    return JsonFile(file, partial(parse_post, pseudonyms=pseudonyms, site=site or Site(REDDIT)))


def _files_under(folder: Path) -> Iterator[Path]:
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    if corpus := [entry for entry in entries if entry.name.lower() == UTTERANCES]:
        yield from corpus
        return
    for entry in entries:
        name = entry.name.lower()
        # Unpacking a dump leaves a name such as RC_2020-01 or AskReddit_comments.
        is_unpacked = name.startswith(("rc_", "rs_")) or name.endswith(
            ("_comments", "_submissions")
        )
        if entry.is_dir():
            yield from _files_under(entry)
        elif (is_unpacked or name.endswith(_SUFFIXES)) and not name.endswith(".manifest.json"):
            yield entry


def _first_post(source: Source) -> Post | Rejection | None:
    """Or else what was wrong with the first record."""
    fault: Rejection | None = None
    for entry in islice(source.read(), _RECORDS_TRIED):
        if isinstance(entry.record, Post):
            return entry.record
        fault = fault or entry.record
    return fault
