"""All that the dashboard writes: verdicts, the threshold, notes on dates, and blind ratings."""

import os
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

import sqlalchemy as sa
from tenacity import Retrying, retry_if_exception_message, stop_after_delay

from rejoinder.analysis.audit import Rating
from rejoinder.domain.alerts import Alert, State
from rejoinder.domain.post import COMMENT
from rejoinder.domain.tags import to_bits
from rejoinder.domain.text import storable
from rejoinder.store.bulk import upsert
from rejoinder.store.database import Database
from rejoinder.store.engines import Access
from rejoinder.store.schema import corrections, notes, verdicts
from rejoinder.store.thresholds import Thresholds

_PATIENCE_SECONDS = 60


class Feedback:
    def __init__(self, db: str | os.PathLike[str]) -> None:
        # A replay frees SQLite only for moments, which SQLite's own slow polling would miss.
        self._database = Database(db, Access(busy_seconds=0.001))

    def judge(
        self, shown: Sequence[Alert], state: State, moderator: str = "", note: str = ""
    ) -> None:
        """Marks a branch. `shown` has its alerts, with the one that stood for it first."""
        row = {
            "branch": shown[0].branch,
            "kind": shown[0].kind.value,
            "state": state.value,
            "given_at": datetime.now(UTC),
            "seen_until": max(alert.news_at for alert in shown),
        }
        words = {"moderator": storable(moderator).strip(), "note": storable(note).strip()}
        self._write(lambda connection: connection.execute(verdicts.insert(), row | words))

    def choose_threshold(self, version: str, threshold: float | None) -> None:
        self._write(lambda connection: Thresholds(connection).choose(version, threshold))

    def mark(self, subreddit: str, at: datetime, text: str) -> None:
        row = {"subreddit": subreddit, "at": at, "text": storable(text).strip()}
        self._write(lambda connection: upsert(connection, notes, [row]))

    def unmark(self, subreddit: str, at: datetime) -> None:
        note = notes.delete().where(notes.c.subreddit == subreddit, notes.c.at == at)
        self._write(lambda connection: connection.execute(note))

    def rate(self, rating: Rating) -> None:
        row = {
            "name": COMMENT + rating.comment_id,
            "rater": storable(rating.rater),
            "tag_bits": to_bits(rating.tags),
            "responsiveness": rating.responsiveness,
        }
        self._write(lambda connection: upsert(connection, corrections, [row]))

    def close(self) -> None:
        self._database.close()

    def _write(self, step: Callable[[sa.Connection], object]) -> None:
        is_locked = retry_if_exception_message(match=".*database is locked")
        for attempt in Retrying(
            retry=is_locked, stop=stop_after_delay(_PATIENCE_SECONDS), reraise=True
        ):
            with attempt, self._database.transaction() as connection:
                step(connection)
