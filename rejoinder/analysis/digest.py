"""A community's week against the weeks before: what changed, what went well, and what waits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pandas as pd

from rejoinder.analysis.evidence import Evidence
from rejoinder.comparison import Comparison, compare
from rejoinder.domain.alerts import NEEDS_A_LOOK, label, one_for_each_branch
from rejoinder.domain.post import SUBMISSION
from rejoinder.domain.tags import SIGNALS
from rejoinder.search import ABUSE, Search
from rejoinder.store.reader import Reader
from rejoinder.trends import MIN_EFFECTIVE_THREADS, RESPONSIVENESS, is_share
from rejoinder.wording import counted

WEEK = timedelta(days=7)
WEEKS_BEFORE = 4

_MEASURES = {RESPONSIVENESS: "Responsiveness", ABUSE: "Abuse"} | {s.name: s.label for s in SIGNALS}
_THREADS_SHOWN, _EXCHANGES_SHOWN, _ALERTS_SHOWN = 3, 3, 5


@dataclass(frozen=True, slots=True)
class Line:
    """A line of a digest, which may point to a thread."""

    text: str  # ours
    title: str | None = None  # a thread's, so whoever shows it must keep it text
    url: str | None = None


@dataclass(frozen=True, slots=True)
class Section:
    heading: str
    lines: Sequence[Line]


@dataclass(frozen=True, slots=True)
class Digest:
    """A community's week, as figures and as sections to show."""

    subreddit: str
    since: datetime
    before: datetime
    comments: int
    changes: Sequence[Comparison]  # those whose interval leaves out zero
    sections: Sequence[Section]

    @property
    def heading(self) -> str:
        last = self.before - timedelta(seconds=1)
        return f"{self.subreddit}, {self.since:%d %b} to {last:%d %b %Y}"


def digest(reader: Reader, subreddit: str, before: datetime, weeks: int = WEEKS_BEFORE) -> Digest:
    """Sums up the seven days that end at `before`, against so many weeks before those."""
    week = Search(subreddits=(subreddit,), since=(since := before - WEEK), before=before)
    earlier = reader.rollup(subreddit, since - weeks * WEEK, before=since)
    rollup = reader.rollup(subreddit, since, before=before)
    comments = int(rollup["comments"].sum())
    found = [compare(earlier, rollup, m) for m in _MEASURES] if comments and len(earlier) else []
    changes = [c for c in found if c.low is not None and c.high is not None and c.low * c.high > 0]

    size = f"{counted(comments, 'comment')} in {counted(rollup['thread_id'].nunique(), 'thread')}"
    overview = (
        [f"{size}.", _verdict(found, changes, weeks)]
        if comments
        else ["The store has no tagged comment from this week."]
    )
    if any(
        gap.ended_at >= since - weeks * WEEK and not (gap.started_at and gap.started_at >= before)
        for gap in reader.gaps(subreddit)
    ):
        overview.append("Collection had gaps in these weeks, so some comments may be missing.")
    sections = [
        Section("The week", list(map(Line, overview))),
        *(_change(reader, each, rollup) for each in changes),
        Section("Best exchanges", list(_exchanges(reader, week))),
        Section("Unhandled alerts", _alerts(reader, subreddit, since, before)),
    ]
    return Digest(subreddit, since, before, comments, changes, [s for s in sections if s.lines])


def _verdict(found: Sequence[Comparison], changes: Sequence[Comparison], weeks: int) -> str:
    earlier = f"the {weeks} weeks before" if weeks > 1 else "the week before"
    if not found:
        return f"There is nothing to compare, since the store has no tagged comment from {earlier}."
    if not (tested := sum(each.low is not None for each in found)):
        return (
            f"There are too few threads to compare it with {earlier}: "
            f"each side needs {MIN_EFFECTIVE_THREADS} effective threads."
        )
    return (
        f"Against {earlier}, {len(changes) or 'none'} of {tested} measures changed, going by "
        "their 95% intervals. The figures are the model's own, uncorrected for its errors."
    )


def _change(reader: Reader, change: Comparison, rollup: pd.DataFrame) -> Section:
    _, usual, now, _, interval = change.cells
    has_risen = (change.difference or 0) > 0
    threads = Evidence.of_rollup(rollup, change.measure, None).threads
    excess = threads["total"] - threads["comments"] * (change.first.value or 0)
    pull = excess if has_risen else -excess
    lines = [Line(f"From {usual} to {now}, a change of {interval}. The threads behind it:")]
    for thread_id in pull[pull > 0].nlargest(_THREADS_SHOWN).index:
        size, total = int(threads["comments"][thread_id]), threads["total"][thread_id]
        figure = f"{total:.0f} of" if is_share(change.measure) else f"{total / size:.2f} over"
        words = f"{figure} {counted(size, 'comment')}"
        lines.append(_linked(reader, words, thread_id, SUBMISSION + thread_id))
    return Section(f"{_MEASURES[change.measure]} {'rose' if has_risen else 'fell'}", lines)


def _exchanges(reader: Reader, week: Search) -> Iterator[Line]:
    best = reader.comments().exchanges(week).drop_duplicates("thread_id")
    for each in best.head(_EXCHANGES_SHOWN).to_dict("records"):
        words = (
            f"{counted(each['comments'], 'comment')}, responsiveness {each['responsiveness']:.2f}"
        )
        yield _linked(reader, words, each["thread_id"], each["branch"])


def _alerts(reader: Reader, subreddit: str, since: datetime, before: datetime) -> list[Line]:
    with reader.alerts() as alerts:
        raised = alerts.latest(None, since)
    here = [a for a in raised if a.subreddit.lower() == subreddit.lower() and a.opened_at < before]
    # By the clock of the week's start none has expired, and an expired one was never handled.
    now = datetime.now(UTC)
    waiting = [
        a for a in one_for_each_branch(here, since, now) if a.state(since, now) in NEEDS_A_LOOK
    ]
    lines = [Line(label(a.abuse), a.title or a.thread_id, a.url) for a in waiting[:_ALERTS_SHOWN]]
    more = len(waiting) - len(lines)
    return lines + [Line(f"And {more:,} more.")] * (more > 0)


def _linked(reader: Reader, words: str, thread_id: str, name: str) -> Line:
    post = reader.comments().get(name)
    return Line(
        words, reader.titles([thread_id]).get(thread_id, thread_id), post.url if post else None
    )
