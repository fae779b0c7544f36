"""Which comments a page, an export or a back-test is about."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from rejoinder.domain.abuse import ABUSE_KINDS
from rejoinder.domain.tags import SIGNALS, TAGS
from rejoinder.errors import RejoinderError

ABUSE = "abuse"
# The kinds of abuse that each of these names stands for, where a tag can be named.
ABUSE_MEASURES = {ABUSE: ABUSE_KINDS} | {kind: (kind,) for kind in ABUSE_KINDS}


@dataclass(frozen=True, slots=True, kw_only=True)
class Search:
    """Every part that is given must hold."""

    subreddits: tuple[str, ...] = ()  # in any case
    since: datetime | None = None
    before: datetime | None = None
    thread_id: str | None = None
    text: str | None = None  # in any case
    tag: str | None = None  # a tag, a signal, "abuse" or a kind of abuse
    parent_tag: str | None = None
    stance: str | None = None
    is_removed: bool = False  # by a moderator or Reddit, and then tagged or not
    is_scored: bool = False
    untagged_too: bool = False  # such as those in a language that the model lacks

    def split(self, at: datetime) -> tuple["Search", "Search"]:
        """Gives its part before that moment, and its part from then on."""
        first = replace(self, before=min(at, self.before or at))
        return first, replace(self, since=max(at, self.since or at))


def tags_named(name: str) -> frozenset[str]:
    """The tag, or the signal's tags, whatever the name's case."""
    known = {tag.lower(): frozenset({tag}) for tag in TAGS} | {s.name: s.tags for s in SIGNALS}
    if name.lower() not in known:
        raise RejoinderError(
            f"{name!r} is neither a tag nor a signal. Give one from docs/tags.md, "
            f"or one of {', '.join(ABUSE_MEASURES)}."
        )
    return known[name.lower()]


def moment(name: str, text: str | None, end: bool = False) -> datetime | None:
    """An ISO date or time, in UTC unless it says otherwise. As an `end`, a date is included."""
    if not text:
        return None
    try:
        found = datetime.fromisoformat(text)
        if end and len(text) <= len("YYYY-MM-DD"):
            found += timedelta(days=1)
        return found.replace(tzinfo=found.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise RejoinderError(
            f"{name} {text} is not an ISO date. Write it as 2024-01-31 or 2024-01-31T18:00."
        ) from None


def period(since: str | None, until: str | None) -> tuple[datetime | None, datetime | None]:
    first, before = moment("--since", since), moment("--until", until, end=True)
    if first and before and first >= before:
        raise RejoinderError("--since is later than --until, which leaves nothing. Swap them.")
    return first, before
