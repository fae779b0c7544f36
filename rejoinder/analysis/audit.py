"""Blind ratings: how far they agree with the model and with each other, and their consensus."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median_low

import pandas as pd

from rejoinder.analysis.labels import Rating
from rejoinder.domain.model_card import Quality
from rejoinder.domain.tags import TAG_NAMES

LABEL_COLUMNS = ("comment_id", "tags", "maybe_tags", "responsiveness", "raters")


@dataclass(frozen=True, slots=True)
class Agreement:
    """How far two sides agree on the comments that both have rated."""

    comments: int
    tags: dict[str, Quality]  # with the first side taken as the labels
    kappa: float | None  # Cohen's, with chance taken tag by tag
    responsiveness: float | None  # Spearman's correlation


def agreement(pairs: Sequence[tuple[Rating, Rating]]) -> Agreement:
    """Measures the agreement within these pairs, each of which rates one comment."""
    tags = {
        tag: Quality(
            sum(tag in first.tags for first, _ in pairs),
            sum(tag in second.tags for _, second in pairs),
            sum(tag in first.tags & second.tags for first, second in pairs),
        )
        for tag in TAG_NAMES
    }
    differing = sum(q.labelled + q.given - 2 * q.agreed for q in tags.values())
    by_chance = sum(
        q.labelled + q.given - 2 * q.labelled * q.given / max(len(pairs), 1) for q in tags.values()
    )
    scores = pd.DataFrame([(a.responsiveness, b.responsiveness) for a, b in pairs], columns=[0, 1])
    spearman = scores.astype(float).corr("spearman", min_periods=3).to_numpy()[0, 1]
    return Agreement(
        len({first.comment_id for first, _ in pairs}),
        tags,
        1 - differing / by_chance if by_chance else None,
        None if pd.isna(spearman) else float(spearman),
    )


def between_raters(ratings: Sequence[Rating]) -> Agreement:
    """Measures the agreement of every two raters who have rated one comment."""
    same = _by_comment(ratings).values()
    return agreement([pair for each in same for pair in combinations(each, 2)])


def consensus(ratings: Sequence[Rating]) -> Iterator[tuple[object, ...]]:
    """Gives rows of LABEL_COLUMNS. A tag is doubtful unless most of the raters gave it."""
    for comment_id, same in _by_comment(ratings).items():
        votes = Counter(tag for rating in same for tag in rating.tags)
        sure = [tag for tag in TAG_NAMES if 2 * votes[tag] > len(same)]
        doubtful = [tag for tag in TAG_NAMES if votes[tag] and tag not in sure]
        scores = [rating.responsiveness for rating in same if rating.responsiveness is not None]
        score = median_low(scores) if scores else None
        yield comment_id, " ".join(sure), " ".join(doubtful), score, len(same)


def _by_comment(ratings: Sequence[Rating]) -> dict[str, list[Rating]]:
    grouped = defaultdict(list)
    for rating in sorted(ratings, key=lambda rating: (rating.comment_id, rating.rater)):
        grouped[rating.comment_id].append(rating)
    return grouped
