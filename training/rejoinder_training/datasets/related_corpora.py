"""Reads corpora that people labelled for neighbouring tasks: agreement, tone, abuse and stance.

Each is drawn in part for an epoch, so that together they cost less than the tagged comments.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from scipy.special import expit

from rejoinder.domain.stance import claim_of
from rejoinder.domain.tagging import Turn
from rejoinder_training.datasets.comment_labels import stance_in
from rejoinder_training.datasets.corpus import Label, Thread
from rejoinder_training.datasets.tables import Row, corpus_name

_AGREEMENT = ("agree", "neutral", "disagree")
_IDENTITY, _PERSON, _AFFILIATION = (
    f"{x}DirectedAbuse" for x in ("Identity", "Person", "Affiliation")
)
_ABUSE = (_IDENTITY, _PERSON, _AFFILIATION, "CounterSpeech", "Neutral")


def exchange(path: Path, row: Row, id_: str, label: Label, repeats: float) -> Thread:
    """Makes a thread of a row's `text`, under its `parent` if it has one."""
    title = row["title"] or None
    turns = [Turn(row["parent"], title=title)] if row["parent"] else []
    turns.append(Turn(row["text"], 0 if turns else None, title=title))
    labels = {len(turns) - 1: label}
    return Thread(corpus_name(path), id_, row.split(path), True, turns, labels, repeats)


def _read_agreement(path: Path, rows: Sequence[Row]) -> Iterator[Thread]:
    """DEBAGREEMENT (Pougué-Biyong et al., 2021)."""
    for row in rows:
        given = row.names("agreement", _AGREEMENT, f"one of {', '.join(_AGREEMENT)}")
        targets = {side: float(side in given) for side in ("agree", "disagree")}
        yield exchange(path, row, row["thread_id"], Label(targets=targets), 0.6)


def _read_tone(path: Path, rows: Sequence[Row]) -> Iterator[Thread]:
    """The Internet Argument Corpus (Walker et al., 2012), whose ratings run from -5 to 5."""
    for row in rows:
        targets = {"sarcasm": row.number("sarcasm")} if row["sarcasm"] else {}
        for name, column, sign in (
            ("agree", "agreement", 1),
            ("disagree", "agreement", -1),
            ("hostile", "niceness", -1),
        ):
            if row[column]:
                targets[name] = round(float(expit(2 * (sign * row.number(column) - 0.5))), 2)
        yield exchange(path, row, f"tone-{row['thread_id']}", Label(targets=targets), 0.3)


def _read_abuse(path: Path, rows: Sequence[Row]) -> Iterator[Thread]:
    """The Contextual Abuse Dataset (Vidgen et al., 2021), which does not mark threats."""
    for row in rows:
        given = row.names("labels", _ABUSE, f"one of {', '.join(_ABUSE)}")
        targets = {"attack": float(_PERSON in given), "hate": float(_IDENTITY in given)}
        is_neutral = given <= {"Neutral"}
        if is_neutral:
            targets["threat"] = 0.0
        yield exchange(path, row, row["id"], Label(targets=targets), 0.45 if is_neutral else 1.0)


def _read_stance(path: Path, rows: Sequence[Row]) -> Iterator[Thread]:
    """ARC (Hanselowski et al., 2018), which has no premises."""
    for row in rows:
        stance = stance_in(row, "stance")
        label = Label(positions={claim_of(row["title"]): (stance, None)})
        # Its irrelevant pairs were drawn at random, as training's own are at no cost.
        yield exchange(path, row, row["title"], label, 0.0 if stance == "irrelevant" else 0.4)


FORMS = [
    ({"thread_id", "parent", "text", "agreement", "niceness"}, _read_tone),
    ({"thread_id", "parent", "text", "agreement"}, _read_agreement),
    ({"id", "text", "labels"}, _read_abuse),
    ({"title", "text", "stance"}, _read_stance),
]
