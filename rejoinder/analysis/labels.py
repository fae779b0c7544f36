"""What raters say of comments, without seeing the model's results."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from rejoinder.domain.tags import SIGNALS, TAG_NAMES
from rejoinder.trends import RESPONSIVENESS

HIGHEST_RATING = 3

Answers = dict[str, float]  # from 0 to 1, by the measure's name in lower case


@dataclass(frozen=True, slots=True)
class Rating:
    """A rater's judgement of all the tags, and perhaps of responsiveness."""

    comment_id: str
    rater: str
    tags: frozenset[str]
    responsiveness: float | None  # a rater's is 0 to HIGHEST_RATING

    @property
    def answers(self) -> Answers:
        answers = {tag.lower(): float(tag in self.tags) for tag in TAG_NAMES}
        answers |= {signal.name: float(bool(signal.tags & self.tags)) for signal in SIGNALS}
        if self.responsiveness is not None:
            answers[RESPONSIVENESS] = self.responsiveness / HIGHEST_RATING
        return answers


@dataclass(frozen=True, slots=True)
class Answer:
    """A rater's judgement of one measure, such as abuse, that says nothing of the others."""

    comment_id: str
    rater: str
    measure: str
    value: float  # 0 to 1

    @property
    def answers(self) -> Answers:
        return {self.measure.lower(): self.value}


Label = Rating | Answer


def answers_by_rater(labels: Iterable[Label]) -> dict[str, dict[str, Answers]]:
    """Gathers all that was said of each comment, by its id and then by rater.

    An answer to the measure itself counts before what the same rater's tags imply.
    """
    found: dict[str, dict[str, Answers]] = defaultdict(lambda: defaultdict(dict))
    for label in sorted(labels, key=lambda label: isinstance(label, Answer)):
        found[label.comment_id][label.rater] |= label.answers
    return {comment_id: dict(raters) for comment_id, raters in found.items()}


def contradicted(stored: Iterable[Label], given: Iterable[Label]) -> set[str]:
    """Finds the comments of which a rater now says something else than before."""
    earlier = answers_by_rater(stored)
    return {
        comment_id
        for comment_id, raters in answers_by_rater(given).items()
        for rater, answers in raters.items()
        for measure, value in earlier.get(comment_id, {}).get(rater, {}).items()
        if answers.get(measure, value) != value
    }


def completed(stored: Sequence[Label], given: Iterable[Label]) -> Iterator[Label]:
    """Gives the new labels, where a rating without responsiveness keeps the one that it had."""
    scores = {(r.comment_id, r.rater): r.responsiveness for r in stored if isinstance(r, Rating)}
    for label in given:
        if isinstance(label, Rating) and label.responsiveness is None:
            yield replace(label, responsiveness=scores.get((label.comment_id, label.rater)))
        else:
            yield label
