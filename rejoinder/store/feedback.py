"""All that the dashboard writes: verdicts, the threshold, notes on dates, samples and labels."""

import os
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

import sqlalchemy as sa
from tenacity import Retrying, retry_if_exception, stop_after_delay

from rejoinder.analysis.labels import Answer, Rating
from rejoinder.domain.alerts import Alert, State
from rejoinder.domain.post import COMMENT
from rejoinder.domain.tags import to_bits
from rejoinder.domain.text import storable
from rejoinder.errors import RejoinderError
from rejoinder.search import Search
from rejoinder.store.alerts import Alerts
from rejoinder.store.bulk import upsert
from rejoinder.store.database import Database, lock
from rejoinder.store.engines import Access
from rejoinder.store.faults import Fault, fault_of
from rejoinder.store.samples import Samples
from rejoinder.store.schema import answers, corrections, notes, verdicts
from rejoinder.store.thresholds import Thresholds

_PATIENCE_SECONDS = 60


class Feedback:
    def __init__(self, db: str | os.PathLike[str]) -> None:
        # A replay frees SQLite only for moments, which SQLite's own slow polling would miss.
        self._database = Database(db, Access(busy_seconds=0.001))

    def judge(
        self, shown: Sequence[Alert], state: State, moderator: str = "", note: str = ""
    ) -> None:
        """Marks a branch, unless someone has marked it since it was shown.

        `shown` has its alerts, with the one that stood for it first.
        """
        row = {
            "branch": shown[0].branch,
            "kind": shown[0].kind.value,
            "state": state.value,
            "given_at": datetime.now(UTC),
            "seen_until": max(alert.news_at for alert in shown),
        }
        words = {"moderator": storable(moderator).strip(), "note": storable(note).strip()}

        def insert_unless_overtaken(connection: sa.Connection) -> None:
            lock(connection, [f"verdicts on {shown[0].branch}"])
            given = Alerts(connection).verdicts(shown[0].branch)
            if given and (latest := given[-1]) != shown[0].verdict:
                raise RejoinderError(
                    f"{latest.moderator or 'Someone'} has just marked this {latest.state}, "
                    "so your mark was not saved. Look again, and repeat it if it still holds."
                )
            connection.execute(verdicts.insert(), row | words)

        self._write(insert_unless_overtaken)

    def choose_threshold(self, version: str, threshold: float | None) -> None:
        self._write(lambda connection: Thresholds(connection).choose(version, threshold))

    def mark(self, subreddit: str, at: datetime, text: str) -> None:
        line = " ".join(storable(text).split())
        self._rewrite_marks(subreddit, at, lambda lines: [*lines, line])

    def unmark(self, subreddit: str, at: datetime, text: str) -> None:
        self._rewrite_marks(subreddit, at, lambda lines: [each for each in lines if each != text])

    def rate(self, *given: Rating | Answer) -> None:
        """Stores blind labels, all or none. Each replaces its rater's earlier one."""

        def store(connection: sa.Connection) -> None:
            for each in given:
                row = {"name": COMMENT + each.comment_id, "rater": storable(each.rater)}
                if isinstance(each, Answer):
                    upsert(
                        connection, answers, [row | {"measure": each.measure, "value": each.value}]
                    )
                else:
                    rating = {"tag_bits": to_bits(each.tags), "responsiveness": each.responsiveness}
                    upsert(connection, corrections, [row | rating])

        self._write(store)

    def draw(self, search: Search, size: int, seed: int | None = None) -> list[str]:
        """Draws and records a random sample of the search's communities and period.

        Gives the comments' names in random order. None of them was drawn before, and the Audit
        page shows them first.
        """
        with self._database.reading() as connection:
            draw = Samples(connection).draw(search, size, seed)
        self._write(lambda connection: Samples(connection).record(draw))
        return draw.names

    def unrate(self, comment_id: str, rater: str) -> None:
        key = {"name": COMMENT + comment_id, "rater": storable(rater)}
        deletions = [table.delete().filter_by(**key) for table in (corrections, answers)]
        self._write(lambda connection: [connection.execute(each) for each in deletions])

    def close(self) -> None:
        self._database.close()

    def _rewrite_marks(
        self, subreddit: str, at: datetime, change: Callable[[list[str]], list[str]]
    ) -> None:
        """The marks on one date are the lines of its note."""
        key = {"subreddit": subreddit, "at": at}

        def rewrite(connection: sa.Connection) -> None:
            lock(connection, [f"notes on {subreddit}"])
            text = connection.scalar(sa.select(notes.c.text).filter_by(**key)) or ""
            if lines := dict.fromkeys(change(text.splitlines())):
                upsert(connection, notes, [key | {"text": "\n".join(lines)}])
            else:
                connection.execute(notes.delete().filter_by(**key))

        self._write(rewrite)

    def _write(self, step: Callable[[sa.Connection], object]) -> None:
        patience = stop_after_delay(_PATIENCE_SECONDS)
        for attempt in Retrying(retry=retry_if_exception(_is_busy), stop=patience, reraise=True):
            with attempt, self._database.transaction() as connection:
                step(connection)


def _is_busy(error: BaseException) -> bool:
    """Says whether an error came of another writer's holding the store."""
    cause = error.__context__
    return isinstance(cause, sa.exc.DBAPIError) and fault_of(cause) == Fault.LOCKED
