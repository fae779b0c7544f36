"""Runs an ingestor for each site, so that a slow or limited site holds up no other."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import count
from queue import Empty, SimpleQueue

from rejoinder.domain.post import Post, Rejection
from rejoinder.errors import OutageError, RejoinderError
from rejoinder.settings import Settings
from rejoinder.store.writer import Store
from rejoinder_stream.outages import wait_out
from rejoinder_stream.sources.live.clock import Clock
from rejoinder_stream.sources.live.forums import Sources
from rejoinder_stream.sources.live.ingestor import Deliver, Ingestor

_IDLE_SECONDS = 0.2
_BEAT_SECONDS = 5
_BEATS_FOR_OTHERS = 3


def collect(
    sources: Sources,
    store: Store,
    deliver: Deliver,
    settings: Settings,
    between: Callable[[], None] = lambda: None,
) -> None:
    """Follows the sources until all have ended, or none can be read.

    Each site has a thread, but `deliver` and `between` are called on this one alone.
    """
    deliveries: SimpleQueue[tuple[Callable[[], None], Future[None]]] = SimpleQueue()
    stop = threading.Event()

    def hand_over(posts: Sequence[Post], rejections: Sequence[Rejection]) -> None:
        done: Future[None] = Future()
        deliveries.put((partial(deliver, posts, rejections), done))
        done.result()

    ingestors = [Ingestor(*each, store, hand_over, settings, Clock()) for each in sources]
    runs = [_start(ingestor, stop) for ingestor in ingestors]
    followed = {address.subreddit for _, addresses in sources for address in addresses}
    threading.Thread(target=_announce, args=(store, followed, stop), daemon=True).start()
    try:
        while runs:
            with suppress(Empty):
                delivery, done = deliveries.get(timeout=_IDLE_SECONDS)
                done.set_result(wait_out(delivery))
            if all(refusals := [ingestor.refusals for ingestor in ingestors]):
                causes = " ".join(cause for each in refusals for cause in each)
                raise RejoinderError(f"Nothing can be followed. {causes}")
            between()
            for run in [run for run in runs if run.done()]:
                run.result()  # raises whatever ended that site's thread
                runs.remove(run)
    finally:
        stop.set()


def _announce(store: Store, followed: set[str], stop: threading.Event) -> None:
    """Tells `status` that this collector is running, however long its sites take to answer."""
    started = datetime.now(UTC)
    for beat in count(1):
        if stop.wait(_BEAT_SECONDS):
            return
        with suppress(OutageError), store.transaction() as transaction:
            transaction.health.follow(sorted(followed))
            # Any other collector has spoken by now, so the rest were dropped from this one's list.
            if beat >= _BEATS_FOR_OTHERS:
                transaction.health.unfollow_silent(started)


def _start(ingestor: Ingestor, stop: threading.Event) -> Future[None]:
    run: Future[None] = Future()

    def follow() -> None:
        try:
            while not (ingestor.has_ended or stop.is_set()):
                if not ingestor.step():
                    stop.wait(_IDLE_SECONDS)
        except Exception as error:
            run.set_exception(error)
        else:
            run.set_result(None)

    # A daemon, since it may be in a request or a long pause, and has nothing that must be saved.
    threading.Thread(target=follow, daemon=True).start()
    return run
