"""The pipeline on input that never ends, for `watch` and for the workers alike."""

import logging
import os
import socket
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from rejoinder.domain.post import Checkpoint, Post, Rejection
from rejoinder.errors import ModelChangedError, OutageError
from rejoinder.settings import Settings
from rejoinder.store.health import Heartbeat
from rejoinder_stream import metrics
from rejoinder_stream.pipeline.pipeline import Pipeline

_SWEEP_SECONDS = 2.0
_BACKLOG_SECONDS = 1.0
_WEBHOOK_CHECK_SECONDS = 0.2
_LATENCIES_KEPT = 1000

log = logging.getLogger(__name__)


class LivePipeline:
    def __init__(self, pipeline: Pipeline, settings: Settings) -> None:
        self.store = pipeline.store
        self._pipeline = pipeline
        self._settings = settings
        self._orphan_wait = timedelta(seconds=settings.orphan_seconds)
        self._name = f"{socket.gethostname()}:{os.getpid()}"
        self._latencies: deque[float] = deque(maxlen=_LATENCIES_KEPT)
        self._problem: str | None = None
        self._next_sweep = 0.0
        self._has_backlog = False

    def process(
        self,
        posts: Sequence[Post],
        rejections: Sequence[Rejection] = (),
        checkpoints: Sequence[Checkpoint] = (),
        arrived_at: Sequence[float] | None = None,
    ) -> None:
        """Commit the posts, and tag all of them but the orphans."""
        self._pipeline.record(posts, rejections, checkpoints)
        with suppress(ModelChangedError):  # collecting goes on, and the sweep reports it
            self._pipeline.tag_due({post.thread_id for post in posts})
        for moment in arrived_at or [post.retrieved_at for post in posts]:
            self._latencies.append(max(time.time() - moment, 0))
            metrics.LATENCY.observe(self._latencies[-1])

    def sweep(self) -> None:
        """Tag the orphans whose wait is over, and whatever else is due. Call it often."""
        is_time = time.monotonic() >= self._next_sweep
        if not (is_time or self._has_backlog):
            return
        if is_time:
            self._next_sweep = time.monotonic() + _SWEEP_SECONDS
        try:
            if is_time:
                self._pipeline.release_orphans(self._orphan_wait)
            # One batch at a time, so that a backlog does not hold up new comments.
            self._has_backlog = self._pipeline.tag_batch(seconds=_BACKLOG_SECONDS)
        except OutageError as error:
            if str(error) != self._problem:
                log.warning("%s Trying again.", error)
            self._has_backlog = False
            self.report(str(error))
        else:
            self.report(None)

    def finish(self) -> None:
        """Tag all that is left when the input has ended, and let its alerts reach the webhook."""
        self._pipeline.finish()
        while self._settings.webhook_url:
            with self.store.transaction() as transaction:
                transaction.outbox.fill(timedelta(minutes=self._settings.webhook_cooldown_minutes))
                if not transaction.health.untried_alerts():
                    return
            time.sleep(_WEBHOOK_CHECK_SECONDS)

    def report(self, problem: str | None) -> None:
        """Tell `status` that this process is alive, and what it is waiting out."""
        self._problem = problem
        ranked = sorted(self._latencies)
        p95 = round(ranked[int(len(ranked) * 0.95)], 3) if ranked else None
        with suppress(OutageError), self.store.transaction() as transaction:
            transaction.health.note_heartbeat(
                Heartbeat(self._name, datetime.now(UTC), p95, problem)
            )
