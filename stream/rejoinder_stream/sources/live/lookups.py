"""When a post is fetched by name: a missing one at once, and a collected one again and again."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from rejoinder.domain.post import SUBMISSION, Post
from rejoinder.store.lookups import Lookup

LONGEST_INTERVAL = timedelta(days=30)

_FIRST_RETRY = timedelta(seconds=15)  # well within a reply's wait for its parent
_RETRIES = 5  # each four times as late as the last: 85 minutes in all


class Schedule:
    """Books one site's lookups. A post's age alone says when it is next checked."""

    def __init__(self, site: str, recheck_minutes: Sequence[float]) -> None:
        self._site = site
        self._ages = [timedelta(minutes=age) for age in sorted(recheck_minutes) if age > 0]
        while self._ages and self._ages[-1] < LONGEST_INTERVAL:
            self._ages.append(2 * self._ages[-1])

    def recheck(self, post: Post, now: datetime) -> Lookup | None:
        """Books a post's next check, for as long as it has text to lose or may get it back."""
        if not (self._ages and (post.text or post.may_return)):
            return None
        age, last = now - post.created_at, self._ages[-1]
        monthly = last + ((age - last) // LONGEST_INTERVAL + 1) * LONGEST_INTERVAL
        next_age = next((each for each in self._ages if each > age), monthly)
        return Lookup(post.name, self._site, False, post.created_at + next_age)

    def missing(self, names: Iterable[str], now: datetime) -> list[Lookup]:
        """Books a lookup, due at once, for each post that others need."""
        return [Lookup(name, self._site, True, now) for name in names]

    def retry(
        self, lookup: Lookup, stored: Post | None, now: datetime, was_answered: bool
    ) -> Lookup | None:
        """Books again a lookup that did not bring its post. Only a missing one is given up."""
        attempts = min(lookup.attempts + 1, _RETRIES)
        if lookup.attempts < _RETRIES or not (stored or was_answered):
            due_at = now + _FIRST_RETRY * 4**lookup.attempts
            return replace(lookup, due_at=due_at, attempts=attempts)
        usual = self.recheck(stored, now) if stored else None
        return usual and replace(usual, attempts=attempts)


def context_of(posts: Iterable[Post]) -> Iterator[str]:
    """Yields the names of the parents and submissions that these posts need."""
    for post in posts:
        if post.parent:
            yield from (post.parent, SUBMISSION + post.thread_id)
