"""Wires the sources, the pipeline and the model together for the Python API."""

import secrets
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from rejoinder.domain.columns import ANNOTATIONS, LEARNED, THREAD_KEY, UNTAGGED
from rejoinder.domain.fingerprints import fingerprint
from rejoinder.domain.post import Post, Rejection
from rejoinder.domain.tagging import Tagger
from rejoinder.domain.tags import TAG_NAMES
from rejoinder.errors import RejoinderError
from rejoinder.progress import TimeLeft
from rejoinder.pseudonyms import Pseudonyms
from rejoinder_inference.annotator import Annotator
from rejoinder_stream.pipeline.in_memory import Outcome, replay_in_memory
from rejoinder_stream.sources.fields import Fields, UnreadableError
from rejoinder_stream.sources.files.convokit import UtteranceParser
from rejoinder_stream.sources.frames import read_frame

Model = str | PathLike[str] | Tagger | None


def load_tagger(model: Model, device: str) -> Tagger:
    """Loads the model in a folder, or the shipped one. A tagger is taken as it is."""
    if model is None or isinstance(model, str | PathLike):
        return Annotator.load(None if model is None else Path(model), device)
    return model


def annotate_frame(
    frame: pd.DataFrame,
    submissions: pd.DataFrame | None,
    columns: Mapping[str, str],
    tagger: Callable[[], Tagger],
    prefix: str,
    progress: bool | None,
) -> pd.DataFrame:
    """Gives the frame with the results. It loads the model only once the frame has been read."""
    if not isinstance(frame, pd.DataFrame):
        raise RejoinderError('annotate takes a pandas DataFrame, as in DataFrame({"text": texts}).')
    if taken := [prefix + name for name in ANNOTATIONS if prefix + name in frame]:
        raise RejoinderError(
            f"The frame has a column {taken[0]}, which the results would replace. "
            'Give them a prefix, as in prefix="model_".'
        )
    rows: list[dict[str, Any]] = []
    if len(frame):
        records, context, threads = read_frame(frame, submissions, columns, _throwaway_pseudonyms())
        rows = _annotations(records, context, tagger(), progress)
        for row, thread in zip(rows, threads or (), strict=False):
            row[THREAD_KEY] = thread
    results = pd.DataFrame(rows, columns=list(ANNOTATIONS)).astype(ANNOTATIONS).add_prefix(prefix)
    joined = pd.concat([frame.reset_index(drop=True), results], axis=1).set_axis(frame.index)
    joined.attrs = frame.attrs
    return joined


def annotate_utterances(
    utterances: Sequence[dict[str, Any]],
    conversations: dict[str, Any],
    tagger: Tagger,
    progress: bool | None,
) -> list[dict[str, Any]]:
    """Gives the results for a ConvoKit corpus, which comes in the form that its files have."""
    parse = UtteranceParser(Fields(conversations), "corpus", _throwaway_pseudonyms(), None)

    def read(utterance: dict[str, Any]) -> Post | Rejection:
        try:
            return parse(Fields(utterance)) or Rejection("", 0, "a placeholder")
        except UnreadableError as error:
            return Rejection("", 0, str(error))

    return _annotations(list(map(read, utterances)), [], tagger, progress)


def _throwaway_pseudonyms() -> Pseudonyms:
    """Gives pseudonyms that only tell speakers apart, and are never kept."""
    return Pseudonyms(secrets.token_hex())


def _annotations(
    records: Sequence[Post | Rejection],
    context: Sequence[Post],
    tagger: Tagger,
    progress: bool | None,
) -> list[dict[str, Any]]:
    with _progress_line(progress) as show:
        outcomes = replay_in_memory(records, context, tagger, show)
    version, learned = tagger.version, tagger.card.learned_from
    return [
        _values(outcome, version)
        | {LEARNED: bool(learned) and isinstance(post, Post) and fingerprint(post.text) in learned}
        for post, outcome in zip(records, outcomes, strict=True)
    ]


def _values(outcome: Outcome, version: str) -> dict[str, Any]:
    thread_id, result, reason = outcome
    values: dict[str, Any] = dict.fromkeys(ANNOTATIONS) | {UNTAGGED: reason, THREAD_KEY: thread_id}
    if result is None:
        return values
    return (
        values
        | {name: getattr(result, name) for name in values.keys() & set(result._fields)}
        | (result.factors._asdict() if result.factors else {})
        | (result.position._asdict() if result.position else {})
        | dict(zip(TAG_NAMES, result.probabilities, strict=True))
        | {"tags": " ".join(t for t in TAG_NAMES if t in result.tags), "model_version": version}
    )


@contextmanager
def _progress_line(is_shown: bool | None) -> Iterator[Callable[[float], None]]:
    """Shows progress in a line that rewrites itself, for which a notebook needs no widget."""
    if is_shown is None:
        is_shown = "ipykernel" in sys.modules or sys.stderr.isatty()
    left = TimeLeft()

    def write(line: str) -> None:
        if is_shown:
            print(f"\r{line:<60}\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield lambda done: write(f"Annotating: {done:.0%} {left.at(done)}")
    finally:
        write("")
