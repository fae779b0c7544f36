"""Titles, and whether each makes a claim that one can be for or against."""

from collections.abc import Sequence
from pathlib import Path

from rejoinder.domain.stance import IRRELEVANT, claim_of
from rejoinder_training.datasets.corpus import Thread
from rejoinder_training.datasets.tables import read_table

# With fewer, a thread may be all quarrel and its title a claim all the same.
_COMMENTS_TO_RULE_OUT_A_CLAIM = 10


def read_titles(paths: Sequence[Path]) -> dict[str, bool]:
    forms, needs = [{"title", "makes_claim"}], "title and makes_claim"
    rows = (row for path in paths for row in read_table(path, forms, needs))
    return {claim_of(row["title"]): row.is_set("makes_claim") for row in rows}


def titles_of(threads: Sequence[Thread]) -> dict[str, bool]:
    """Says whether each title makes a claim, as far as its comments' labels tell."""
    titles: dict[str, bool] = {}
    for thread in threads:
        labelled = [item for label in thread.labels.values() for item in label.positions.items()]
        if claims := {claim for claim, (stance, _) in labelled if stance != IRRELEVANT.stance}:
            titles |= dict.fromkeys(claims, True)
        elif len(labelled) >= _COMMENTS_TO_RULE_OUT_A_CLAIM:
            titles |= {claim: False for claim, _ in labelled}
    return titles
