"""Finds a treebank's documents in files, folders and tar archives."""

import hashlib
import logging
import re
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath

from rejoinder.errors import RejoinderError
from rejoinder_training.datasets.tables import read_table
from rejoinder_training.datasets.treebanks.documents import Annotated, Document
from rejoinder_training.datasets.treebanks.gum import read_gum
from rejoinder_training.datasets.treebanks.rs3 import read_rs3

# As GUM's LICENSE.txt has them.
_NON_COMMERCIAL_GENRES = frozenset({"essay", "fiction", "letter", "podcast", "reddit", "whow"})

_SUFFIXES = (".dis", ".conllu", ".rs3")
_SPLITS = "splits.tsv"
_NAMED = re.compile(r"(?P<split>train|dev|test)\.(?P<genre>[a-z]*)", re.IGNORECASE)
_PART = re.compile(r"_part_\d+$")


log = logging.getLogger(__name__)


def read_treebank(paths: Iterable[Path]) -> list[Document]:
    documents = []
    for path in paths:
        files = {(name.stem, name.suffix.lower()): content for name, content in _contents(path)}
        listed = _listed(path / _SPLITS)
        if not listed and any(suffix == ".dis" for _, suffix in files):
            log.warning("%s has no %s, so GUM's official split is not kept.", path, _SPLITS)
        names = sorted({stem for stem, suffix in files if suffix != ".conllu"})
        if not names:
            raise RejoinderError(f"{path} holds no .rs3 or .dis file. Name a treebank's folder.")
        for name in names:
            try:
                text = _read(name, files)
            except ValueError as error:
                raise RejoinderError(f"In {path}, {name} cannot be read: {error}.") from None
            if any(map(str.isalpha, text.utterance.text)):  # GUM masks its Reddit texts
                source = _PART.sub("", name)
                documents.append(Document(name, source, *listed.get(name, _place(source)), text))
    return documents


def training_split(documents: Iterable[Document], non_commercial: bool) -> list[Document]:
    usable = (d for d in documents if non_commercial or d.genre not in _NON_COMMERCIAL_GENRES)
    if found := [document for document in usable if document.split == "train"]:
        return found
    raise RejoinderError("The treebank has no training documents. Mark some as train.")


def _read(name: str, files: dict[tuple[str, str], bytes]) -> Annotated:
    if (name, ".dis") in files and (name, ".conllu") in files:
        return read_gum(*(files[name, suffix].decode("utf-8-sig") for suffix in _SUFFIXES[:2]))
    if (name, ".rs3") in files:
        return read_rs3(files[name, ".rs3"])
    raise ValueError("a .dis file has no paragraphs or spacing. Put its .conllu file beside it")


def _contents(path: Path) -> Iterator[tuple[PurePath, bytes]]:
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.suffix.lower() in _SUFFIXES:
            yield file, file.read_bytes()
        elif ".tar" in map(str.lower, file.suffixes):
            try:
                with tarfile.open(file) as archive:
                    for member in archive:
                        name = PurePath(member.name)
                        if name.suffix.lower() in _SUFFIXES and (f := archive.extractfile(member)):
                            yield name, f.read()
            except (tarfile.TarError, EOFError):
                raise RejoinderError(f"{file} is not a whole archive. Fetch it again.") from None


def _listed(path: Path) -> dict[str, tuple[str, str]]:
    if not path.is_file():
        return {}
    rows = read_table(path, [{"doc", "split"}], "doc and split")
    return {row["doc"]: (row["split"].lower(), row["genre"].lower()) for row in rows}


def _place(source: str) -> tuple[str, str]:
    """The split and genre in a name such as `dev.news_3`. Otherwise a fifth is dev."""
    if named := _NAMED.match(source):
        return named["split"].lower(), named["genre"].lower()
    split = "train" if hashlib.sha256(source.encode()).digest()[0] % 5 else "dev"
    return split, source.split("_")[1] if source.startswith("GUM_") else ""
