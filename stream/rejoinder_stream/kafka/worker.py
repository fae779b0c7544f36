"""The process that runs the Faust app: its pipeline thread, its failures and its shutdown."""

import asyncio
import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import faust

from rejoinder.errors import OutageError, RejoinderError
from rejoinder.settings import Settings
from rejoinder_stream.kafka.app import create_app
from rejoinder_stream.kafka.batches import BatchHandler
from rejoinder_stream.kafka.broker import Broker, ConsumerRecord
from rejoinder_stream.outages import wait_out
from rejoinder_stream.pipeline.live import LivePipeline

JOIN_SECONDS = 180

_SHUTDOWN_SECONDS = 15
_EXIT_SECONDS = 5

log = logging.getLogger(__name__)


class _StoppingError(Exception):
    """The worker was told to stop while it waited out an outage."""


class Worker:
    def __init__(self, settings: Settings, broker: Broker, live: LivePipeline) -> None:
        self._settings = settings
        self._broker = broker
        self._live = live
        self._batches = BatchHandler(broker, live)
        # The pipeline blocks. A thread of its own keeps it in order, and Faust responsive.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="pipeline")
        self._stopping = threading.Event()
        self._ended = asyncio.Event()
        self._failure: BaseException | None = None

    def run(self) -> None:
        """Works until SIGTERM or Ctrl-C. A failure ends it too, with nothing acknowledged."""
        with self._thread:
            asyncio.run(self._serve())
        # Stopped in mid-rebalance, Faust can leave a thread that would keep the process alive.
        last_resort = threading.Timer(_EXIT_SECONDS, os._exit, [int(bool(self._failure))])
        last_resort.daemon = True
        last_resort.start()
        if isinstance(self._failure, RejoinderError):
            raise self._failure
        if self._failure:
            raise RejoinderError(
                f"The worker stopped on {type(self._failure).__name__}. "
                "Nothing is lost: start it again."
            )

    async def _serve(self) -> None:
        sweep = partial(self._in_thread, self._live.sweep)
        app = create_app(self._settings, self._broker, self._commit_batch, sweep, self._catch_up)
        for stop in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(stop, self._ended.set)
        tasks = [asyncio.create_task(job(app)) for job in (self._run_app, self._watch_group)]
        await self._ended.wait()
        self._stopping.set()
        # The batch in hand finishes first. Faust then commits its offsets and leaves the group.
        await asyncio.wrap_future(self._thread.submit(lambda: None))
        with suppress(TimeoutError):
            await asyncio.wait_for(app.stop(), _SHUTDOWN_SECONDS)
        for task in tasks:
            task.cancel()

    async def _run_app(self, app: faust.App) -> None:
        try:
            await app.start()
            await app.wait_until_stopped()
        except Exception as error:
            self._fail(error)
        if app.crash_reason:
            self._fail(app.crash_reason)
        self._ended.set()

    async def _commit_batch(self, batch: Sequence[ConsumerRecord]) -> bool:
        handle = partial(self._batches.handle, batch)
        return await self._in_thread(partial(wait_out, handle, self._sleep, self._live.report))

    async def _catch_up(self, partitions: set[int]) -> None:
        def check() -> None:
            with suppress(OutageError):  # the timer comes round again
                self._batches.catch_up(partitions)

        await self._in_thread(check)

    async def _watch_group(self, app: faust.App) -> None:
        """When joining the group fails, Faust waits for ever and says nothing."""
        in_group_at = time.monotonic()
        while time.monotonic() - in_group_at < JOIN_SECONDS:
            await asyncio.sleep(1)
            if app.consumer_generation_id and not app.rebalancing:
                in_group_at = time.monotonic()
        self._fail(
            RejoinderError(
                f"The worker could not join the group {app.conf.id} in {JOIN_SECONDS} s. "
                "Check the broker, and this user's rights to the group."
            )
        )

    async def _in_thread(self, work: Callable[[], None]) -> bool:
        """Runs the work and says whether it was done. A failure ends the worker, not the agent."""
        if self._ended.is_set():
            return False
        try:
            await asyncio.get_running_loop().run_in_executor(self._thread, work)
        except _StoppingError:
            return False
        except Exception as error:
            self._fail(error)
            return False
        return True

    def _fail(self, error: BaseException) -> None:
        if not isinstance(error, RejoinderError):
            log.error("The worker cannot go on.", exc_info=error)
        self._failure = self._failure or error
        self._ended.set()

    def _sleep(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise _StoppingError
