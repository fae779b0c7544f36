"""Sends each followed community's digest once a week, however many processes share the store."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, time, timedelta

from rejoinder.analysis.digest import WEEK, digest
from rejoinder.domain.post import Checkpoint
from rejoinder.errors import OutageError, RejoinderError
from rejoinder.settings import Settings
from rejoinder.store.health import followed_as
from rejoinder.store.reader import Reader
from rejoinder.store.writer import Store
from rejoinder_stream.alerts.webhooks import Webhook, WebhookError

_GRACE = timedelta(hours=1)  # for the week's last comments to be tagged
_LEASE = timedelta(minutes=10)  # after which a digest that was not sent is tried again
_SECONDS_BETWEEN_LOOKS = 60
_MOST_COMMUNITIES = 20  # a site that is followed whole may have thousands

log = logging.getLogger(__name__)


def send_next_digest(store: Store, reader: Reader, webhook: Webhook, now: datetime) -> bool:
    """Sends one digest of the last whole week, from Monday to Sunday. False when none is due."""
    today = (now - _GRACE).date()
    monday = datetime.combine(today - timedelta(days=today.weekday()), time(), UTC)
    for subreddit in _followed(store, reader, monday - WEEK):
        if not _claim(store, subreddit, now):
            continue
        due_at = monday + WEEK + _GRACE
        try:
            if (week := digest(reader, subreddit, monday)).comments:
                webhook.send_digest(week)
        except WebhookError as error:
            log.warning("The digest of %s was not sent. %s", subreddit, error)
            if error.retry_after is not None:
                due_at = now + max(_LEASE, timedelta(seconds=error.retry_after))
        with store.transaction() as transaction:
            transaction.checkpoints.move([_due(subreddit, due_at)])
        return True
    return False


@contextmanager
def sending_digests(store: Store, settings: Settings) -> Iterator[None]:
    stop = threading.Event()

    def send(webhook: Webhook) -> None:
        while not stop.wait(_SECONDS_BETWEEN_LOOKS):
            try:
                with Reader(settings.db) as reader:
                    send_next_digest(store, reader, webhook, datetime.now(UTC))
            except OutageError:
                pass  # the pipeline reports the store's outages
            except Exception:
                log.exception("A digest could not be sent. It will be tried again.")

    if settings.weekly_digest:
        if not (webhook := Webhook.of(settings)):
            raise RejoinderError(
                "REJOINDER_WEEKLY_DIGEST needs REJOINDER_WEBHOOK_URL. Set that too."
            )
        threading.Thread(target=send, args=[webhook], name="digests", daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _followed(store: Store, reader: Reader, since: datetime) -> list[str]:
    with store.transaction() as transaction:
        watched = transaction.health.followed()
    totals = reader.totals()
    active = [name for name, last in totals[["subreddit", "last_hour"]].to_numpy() if last >= since]
    named = [name for name in active if name.lower() in watched]
    of_sites = [name for name in active if watched.intersection(followed_as(name)[1:])]
    return list(dict.fromkeys(named + of_sites[:_MOST_COMMUNITIES]))


def _claim(store: Store, subreddit: str, now: datetime) -> bool:
    lease = _due(subreddit, now + _LEASE)
    with store.transaction() as transaction:
        transaction.lock_threads([lease.source])
        if transaction.checkpoints.positions([lease.source])[lease.source] > now.timestamp():
            return False
        transaction.checkpoints.move([lease])
    return True


def _due(subreddit: str, at: datetime) -> Checkpoint:
    return Checkpoint(f"digest {subreddit.lower()}", int(at.timestamp()))
