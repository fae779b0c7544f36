"""Finds the dumps, tables and corpora in the paths that a user gives."""

import logging
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path, PurePath

from rejoinder.domain.post import Post, Rejection, Site
from rejoinder.errors import RejoinderError
from rejoinder.pseudonyms import Pseudonyms
from rejoinder_stream.sources.fields import UnreadableError
from rejoinder_stream.sources.files.convokit import UTTERANCES, Corpus
from rejoinder_stream.sources.files.dumps import (
    CUT_OFF,
    DAMAGED,
    DECOMPRESSORS,
    DamagedError,
    FilePath,
    RecordFile,
)
from rejoinder_stream.sources.files.namesakes import keep_forums_apart
from rejoinder_stream.sources.files.reddit_dump import RedditDump
from rejoinder_stream.sources.files.tables import formats
from rejoinder_stream.sources.files.tables.columns import (
    GivenColumns,
    MissingColumnsError,
    NoTableError,
)
from rejoinder_stream.sources.files.tables.nested import json_rows
from rejoinder_stream.sources.files.tables.table_file import TableFile, join_openings
from rejoinder_stream.sources.source import Source

_JSON = (".ndjson", ".jsonl", ".json")
_TABLES = {".csv": formats.csv_rows, ".tsv": formats.csv_rows, ".parquet": formats.parquet_rows}
_WORKBOOKS = (".xlsx", ".xlsm")
_ANYTHING = (".txt", "")  # unpacking a dump leaves a name such as RC_2020-01
_OTHER_TABLES = (".xls", ".ods", ".numbers", ".pkl", ".pickle", ".rds", ".feather", ".dta", ".xml")
_SUFFIXES = (*_JSON, *_TABLES, *_WORKBOOKS, *_ANYTHING, *_OTHER_TABLES, *DECOMPRESSORS, ".zip")
_REMEDY = (
    "Give a dump or other JSON, a .csv, .tsv, .xlsx or .parquet table of comments, "
    "a ConvoKit corpus, or a folder or .zip of them."
)
_RECORDS_TRIED = 1000

log = logging.getLogger(__name__)


def find_sources(
    paths: Iterable[Path],
    pseudonyms: Pseudonyms,
    site: Site | None = None,
    columns: GivenColumns | None = None,
) -> list[Source]:
    """Checks every file before any is read, and puts those that start with a submission first.

    `site` and `columns` overrule what the files say.
    """
    columns = columns or {}
    readers = partial(_readers, pseudonyms=pseudonyms, site=site, columns=columns)
    found: dict[str, tuple[Source, Post | None]] = {}
    for path in paths:
        if not (path.is_dir() or path.is_file()):
            cause = "is not a regular file" if path.exists() else "does not exist"
            raise RejoinderError(f"{path} {cause}. {_REMEDY}")
        if not (sources := {entry[0].identity: entry for entry in _sources_in(path, readers)}):
            raise RejoinderError(f"{path} holds no comments that can be read. {_REMEDY}")
        found |= sources

    tables = [source for source, first in found.values() if first and isinstance(source, TableFile)]
    for role, name in columns.items():
        if name and not any(role in table.survey.named for table in tables):
            raise RejoinderError(f"No table has a column {name}. Check --column {role}={name}.")
    join_openings(tables, site)
    for table in tables:
        table.warn_of_losses()
    in_order = sorted(found.values(), key=lambda entry: not entry[1] or entry[1].is_comment)
    keep_forums_apart(source for source, _ in found.values())
    return [source for source, _ in in_order]


def _sources_in(
    path: Path, readers: Callable[[FilePath], list[Source]]
) -> Iterator[tuple[Source, Post | None]]:
    """Yields each source with its first post. A file that was named must give one."""
    is_named = path.is_file() and path.suffix.lower() != ".zip"
    for file in _files_under(path):
        faults: list[tuple[object, UnreadableError]] = []
        try:
            sources = readers(file)
        except UnreadableError as error:
            sources, faults = [], [(file, error)]
        for source in sources:
            try:
                yield source, _first_post(source, is_named)
            except UnreadableError as error:
                faults.append((source.name if len(sources) > 1 else file, error))
        if is_named and len(faults) >= len(sources):
            name, fault = min(faults, key=lambda each: isinstance(each[1], NoTableError))
            remedy = _REMEDY if isinstance(fault, NoTableError) else "See docs/sources.md."
            raise RejoinderError(f"{name} cannot be read ({fault}). {remedy}")
        for name, fault in faults:
            if not (isinstance(fault, NoTableError) and file.suffix.lower() in _ANYTHING):
                log.warning("Passing over %s (%s).", name, fault)


def _readers(
    path: FilePath, pseudonyms: Pseudonyms, site: Site | None, columns: GivenColumns
) -> list[Source]:
    """Gives the file's reader, by its name or else by what it holds, or one for each sheet."""
    name = PurePath(path.name.lower())
    suffix = (PurePath(name.stem) if name.suffix in DECOMPRESSORS else name).suffix
    file = RecordFile(path)
    table = partial(TableFile, file, pseudonyms=pseudonyms, site=site, columns=columns)
    if name.name == UTTERANCES:
        return [Corpus(path, pseudonyms, site)]
    if suffix in _OTHER_TABLES:
        raise UnreadableError(f"{suffix} files are not read; save it as .xlsx or .csv")
    if suffix in _TABLES:
        return [table(_TABLES[suffix])]
    if suffix in _WORKBOOKS:
        return [table(partial(formats.sheet_rows, n), sheet=n) for n in formats.sheet_names(file)]
    dump = RedditDump(path, pseudonyms, site)
    if not any(columns.values()) and dump.is_one(_RECORDS_TRIED):
        return [dump]
    with suppress(DamagedError), file.text() as (text, _):
        if suffix not in _JSON and not text.read(200).lstrip().startswith(("{", "[")):
            return [table(formats.csv_rows)]
    return [table(json_rows)]


def _first_post(source: Source, is_named: bool) -> Post | None:
    """Gives the first post, or None for a faulty file of comments, whose reading says so."""
    try:
        has_rows = isinstance(source, TableFile) and bool(source.survey.threads)
    except UnreadableError as error:
        if is_named or isinstance(error, MissingColumnsError):
            raise
        return None
    fault: Rejection | None = None
    for entry in islice(source.read(), _RECORDS_TRIED):
        if isinstance(entry.record, Post):
            return entry.record
        fault = fault or entry.record
    if not fault:
        raise NoTableError("it is empty")
    if fault.cause == CUT_OFF or (not is_named and (has_rows or fault.cause == DAMAGED)):
        return None
    raise (UnreadableError if has_rows else NoTableError)(f"line {fault.position}: {fault.cause}")


def _files_under(path: FilePath) -> Iterator[FilePath]:
    if isinstance(path, Path) and path.suffix.lower() == ".zip" and path.is_file():
        path = _opened_archive(path)
    if not path.is_dir():
        yield path
        return
    entries = sorted((e for e in path.iterdir() if not e.name.startswith(".")), key=str)
    if corpus := [entry for entry in entries if entry.name.lower() == UTTERANCES]:
        yield from corpus
        return
    for entry in entries:
        name = entry.name.lower()
        is_known = entry.suffix.lower() in _SUFFIXES or name.startswith(("rc_", "rs_"))
        if entry.is_dir() or (entry.is_file() and is_known and not name.endswith(".manifest.json")):
            yield from _files_under(entry)


def _opened_archive(path: Path) -> zipfile.Path:
    try:
        archive = zipfile.ZipFile(path)
        for member in archive.infolist():
            archive.open(member).close()  # which fails for a password or an unknown method
    except (zipfile.BadZipFile, OSError, RuntimeError, ValueError):
        raise RejoinderError(
            f"{path} cannot be opened. It may be damaged, or need a password. "
            "Unzip it, or download it again."
        ) from None
    return zipfile.Path(archive)
