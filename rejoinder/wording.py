"""Phrases that the command line and the dashboard share."""

from datetime import UTC, datetime

from rejoinder.domain.post import UNKNOWN_TIME


def counted(number: int, noun: str) -> str:
    """Writes a number with its noun, as in "1 thread" and "1,200 threads"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def when(moment: datetime) -> str:
    """Writes a moment of UTC to the minute."""
    return "an unknown date" if moment == UNKNOWN_TIME else f"{moment:%d %b %Y, %H:%M} UTC"


def ago(moment: datetime | None) -> str:
    """Says how long ago a moment was, or gives its date once that is two days or more."""
    if moment is None:
        return "never"
    if moment == UNKNOWN_TIME:
        return "unknown"
    seconds = max(int((datetime.now(UTC) - moment).total_seconds()), 0)
    if seconds >= 48 * 3600:
        return f"{moment:%Y-%m-%d}"
    if seconds >= 7200:
        return f"{seconds // 3600} h ago"
    return f"{seconds // 60} min ago" if seconds >= 120 else f"{seconds} s ago"
