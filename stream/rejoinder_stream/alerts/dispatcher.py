"""Empties the outbox into the webhook, on a thread of its own so that tagging never waits."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from rejoinder.domain.alerts import Kind, State
from rejoinder.domain.post import bare_id
from rejoinder.domain.tags import labels
from rejoinder.domain.text import normalise
from rejoinder.errors import OutageError
from rejoinder.settings import Settings
from rejoinder.store.outbox import Delivery
from rejoinder.store.writer import Store, Transaction
from rejoinder_stream.alerts.webhooks import Announcement, Webhook, WebhookError

_LEASE = timedelta(minutes=1)  # after which a message whose sender died is sent again
_PAUSE_SECONDS = 1  # Slack takes a message a second
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 2, 600

log = logging.getLogger(__name__)


class WebhookDispatcher:
    def __init__(
        self, store: Store, webhook: Webhook, cooldown: timedelta, dashboard_url: str | None
    ) -> None:
        self._store = store
        self._webhook = webhook
        self._cooldown = cooldown
        self._dashboard_url = dashboard_url

    def deliver_one(self) -> bool:
        """Sends the next message in the outbox, and says whether one was due."""
        with self._store.transaction() as transaction:
            transaction.outbox.fill(self._cooldown)
            if not (delivery := transaction.outbox.take(_LEASE)):
                return False
            announcement = self._compose(transaction, delivery)
        problem, wait = None, None
        try:
            if announcement:
                self._webhook.send(announcement)
        except WebhookError as error:
            problem = str(error)
            if error.retry_after is None:
                log.warning("%s This alert will not be sent again.", problem)
            else:
                backoff = min(_FIRST_RETRY_SECONDS * 2**delivery.attempts, _LONGEST_RETRY_SECONDS)
                wait = timedelta(seconds=max(backoff, error.retry_after))
                log.warning("%s Trying again in %d s.", problem, wait.total_seconds())
        with self._store.transaction() as transaction:
            transaction.outbox.settle(delivery, problem, wait)
        return True

    def _compose(self, transaction: Transaction, delivery: Delivery) -> Announcement | None:
        """Writes the message, unless its alert has been dealt with while it waited."""
        now, kind = datetime.now(UTC), Kind.ABUSE if delivery.gravity else Kind.HEATING_UP
        alerts = transaction.alerts.of_branches([delivery.branch])
        alert = next((each for each in alerts if each.kind == kind), None)
        if alert is None or alert.state(now, now) != State.OPEN:
            return None
        post = transaction.posts.named([alert.comment])[alert.comment].post
        result = transaction.results(alert.model_version).of([post.name]).get(post.name)
        page = urlencode({"branch": bare_id(alert.branch)})
        return Announcement(
            subreddit=post.subreddit,
            thread_id=post.thread_id,
            comment_id=post.id,
            title=alert.title or "",
            excerpt="[deleted]" if post.is_deleted else normalise(post.text).own_text,
            risk=alert.risk,
            reasons=labels(result.reasons) if result else [],
            url=post.url,
            dashboard_url=self._dashboard_url and f"{self._dashboard_url.rstrip('/')}/alert?{page}",
            abuse=alert.abuse,
            abuse_score=alert.abuse_score,
        )


@contextmanager
def delivering(store: Store, settings: Settings) -> Iterator[None]:
    stop = threading.Event()

    def deliver(dispatcher: WebhookDispatcher) -> None:
        while not stop.wait(_PAUSE_SECONDS):
            try:
                dispatcher.deliver_one()
            except OutageError:
                pass  # the pipeline reports the store's outages
            except Exception:
                log.exception("An alert could not be sent. It will be tried again.")

    if webhook := Webhook.of(settings):
        cooldown = timedelta(minutes=settings.webhook_cooldown_minutes)
        dispatcher = WebhookDispatcher(
            store, webhook, cooldown, str(settings.dashboard_url or "") or None
        )
        threading.Thread(target=deliver, args=[dispatcher], daemon=True).start()
    try:
        yield
    finally:
        stop.set()
