"""The spreadsheet in which people label a sample. It shows nothing of the model's."""

import re
import secrets
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

from rejoinder.analysis.labels import HIGHEST_RATING, Answer, Label, Rating
from rejoinder.analysis.row_keys import ROW_KEY
from rejoinder.domain.abuse import ABUSE_KINDS
from rejoinder.domain.post import COMMENT, SUBMISSION, bare_id
from rejoinder.domain.tags import SIGNALS, TAG_NAMES
from rejoinder.errors import RejoinderError
from rejoinder.export.rows import pseudonymised
from rejoinder.pseudonyms import Pseudonyms
from rejoinder.search import ABUSE, ABUSE_MEASURES
from rejoinder.spreadsheets import YES_OR_NO, unguarded, write_csv
from rejoinder.store.comments import Comments
from rejoinder.trends import RESPONSIVENESS
from rejoinder_training.datasets.tables import Row, read_table

TAGS = "tags"
USUAL_QUESTIONS = (TAGS, RESPONSIVENESS, ABUSE)

_QUESTIONS = {
    name.lower(): name
    for name in (TAGS, RESPONSIVENESS, *ABUSE_MEASURES, *TAG_NAMES, *(s.name for s in SIGNALS))
    if name != "Convergence"  # the signal of that name is the same question
}
_PREFIX = "your_"
_NONE = ("none", "-")
_YES_OR_NO = YES_OR_NO | {"none": 0, "1": 1, "0": 0}
_DECIMALS = re.compile(r"(?<=\d)[.,]0*$")
# A spreadsheet may turn an id such as 1e5 or 007 into a number, and leaves its key alone.
_KEY = "comment "
_HINTS = {
    TAGS: "names from docs/tags.md, or none",
    RESPONSIVENESS: f"0 to {HIGHEST_RATING}",
    ABUSE: f"none, {', '.join(ABUSE_KINDS)}",
}


def questions_named(names: Sequence[str]) -> list[str]:
    """Spells these names, given in any case, as a sheet's questions."""
    if unknown := [name for name in names if name.lower() not in _QUESTIONS]:
        raise RejoinderError(
            f"{unknown[0]!r} cannot be labelled. "
            "Give tags, responsiveness, abuse, a kind of abuse, a signal or a tag."
        )
    return list(dict.fromkeys(_QUESTIONS[name.lower()] for name in names))


def instructions(questions: Sequence[str]) -> str:
    """Says what to write in each question's column."""
    return "; ".join(f"{_PREFIX}{name}: {_HINTS.get(name, 'yes or no')}" for name in questions)


def write_sheet(
    out: TextIO, comments: Comments, names: Sequence[str], questions: Sequence[str]
) -> None:
    """Writes these comments as CSV, each with its context and an empty cell for each question."""
    pseudonyms = Pseudonyms(secrets.token_hex())

    def rows() -> Iterator[list[str | None]]:
        for comment in filter(None, map(comments.get, names)):
            opening, parent = map(
                comments.get, (SUBMISSION + comment.thread_id, comment.parent or "")
            )
            texts = opening and opening.title, parent and parent.text, comment.text
            shown = (pseudonymised(text or None, pseudonyms) for text in texts)
            yield [comment.id, *shown, *[""] * len(questions), _KEY + comment.id]

    out.write("\ufeff")  # with the mark, a spreadsheet reads the file as UTF-8
    asked = (_PREFIX + name for name in questions)
    write_csv(out, ["comment_id", "title", "parent", "text", *asked, ROW_KEY], rows())


def read_sheet(path: Path, comments: Comments, rater: str) -> list[Label]:
    """Reads every cell that is filled in. An empty one is not yet labelled."""
    forms = [{key, _PREFIX + name} for key in ("comment_id", ROW_KEY) for name in _QUESTIONS]
    labels: list[Label] = []
    seen: dict[str, list[Label]] = {}
    for row in read_table(path, forms, "comment_id, and your_tags or another your_ column"):
        comment_id = row[ROW_KEY].removeprefix(_KEY) or bare_id(unguarded(row["comment_id"]))
        if not (given := list(_labels_in(row, comment_id, rater))):
            continue
        if not comments.get(COMMENT + comment_id):
            raise row.fault("the store has no comment of this id. Check the row, and --db.")
        if seen.setdefault(comment_id, given) != given:
            raise row.fault("this comment has other labels above. Give each rater a file.")
        labels += given
    if not labels:
        raise RejoinderError(f"{path} holds no label. Fill in its your_ columns, and save it.")
    return labels


def _labels_in(row: Row, comment_id: str, rater: str) -> Iterator[Label]:
    cells = {name: row[_PREFIX + key].lower() for key, name in _QUESTIONS.items()}
    rating = None
    if cells.pop(RESPONSIVENESS):
        rating = row.whole_number(_PREFIX + RESPONSIVENESS, range(HIGHEST_RATING + 1))
    if tags := cells.pop(TAGS):
        given = frozenset() if tags in _NONE else row.tags(_PREFIX + TAGS)
        yield Rating(comment_id, rater, given, rating)
    if rating is not None:
        yield Answer(comment_id, rater, RESPONSIVENESS, rating / HIGHEST_RATING)
    if (abuse := cells[ABUSE]) in (*ABUSE_KINDS, *_NONE) or _yes_or_no(abuse) == 0:
        del cells[ABUSE]
        for measure, kinds in ABUSE_MEASURES.items():
            yield Answer(comment_id, rater, measure, float(abuse in kinds))
    for measure, cell in cells.items():
        if (value := _yes_or_no(cell)) is not None:
            yield Answer(comment_id, rater, measure, float(value))
        elif cell:
            raise row.fault(
                f"{_PREFIX}{measure} is {cell!r}. Give {_HINTS.get(measure, 'yes or no')}."
            )


def _yes_or_no(cell: str) -> int | None:
    return _YES_OR_NO.get(_DECIMALS.sub("", cell))
