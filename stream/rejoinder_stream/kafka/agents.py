"""The Faust worker."""

import asyncio
import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import faust
from faust.types import EventT

from rejoinder.errors import RejoinderError
from rejoinder.settings import Settings
from rejoinder_stream.kafka.broker import Broker, Received
from rejoinder_stream.kafka.intake import Intake
from rejoinder_stream.kafka.security import Security
from rejoinder_stream.outages import wait_out
from rejoinder_stream.pipeline.live import LivePipeline

JOIN_SECONDS = 180

_SWEEP_CHECK_SECONDS = 0.25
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
        self._intake = Intake(broker, live)
        # The pipeline blocks. A thread of its own keeps it in order, and Faust responsive.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="pipeline")
        self._stopping = threading.Event()
        self._ended = asyncio.Event()
        self._failure: BaseException | None = None

    def run(self) -> None:
        """Until SIGTERM or Ctrl-C. A failure ends it too, with nothing acknowledged."""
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
        app = self._app()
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

    def _app(self) -> faust.App:
        settings = self._settings
        app = faust.App(
            self._broker.group,
            broker=[f"kafka://{address}" for address in self._broker.addresses],
            broker_credentials=faust_credentials(self._broker.security),
            broker_session_timeout=settings.kafka_session_seconds,
            broker_heartbeat_interval=settings.kafka_session_seconds / 10,
            broker_commit_interval=1.0,
            consumer_auto_offset_reset="earliest",
            # Back-pressure: Faust stops fetching when this many messages wait.
            stream_buffer_maxsize=4 * settings.batch_size,
            stream_recovery_delay=0,
            # A batch can be waiting out an outage, which must not hold up the whole group.
            # The store's locks cover two workers on one thread, and a repeat changes nothing.
            stream_wait_empty=False,
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
            loop=asyncio.get_running_loop(),
        )
        posts = app.topic(self._broker.posts_topic, key_serializer="raw", value_serializer="raw")
        app.agent(posts, name="tagger", concurrency=1)(self._consume)
        app.timer(_SWEEP_CHECK_SECONDS)(self._sweep)
        app.on_partitions_assigned.connect(_log_assignment)  # type: ignore[arg-type]
        return app

    async def _consume(self, stream: Any) -> None:
        size, seconds = self._settings.batch_size, self._settings.batch_seconds
        async for events in stream.noack_take(size, within=seconds):
            handle = partial(self._intake.handle, [_received(event) for event in events])
            if await self._in_thread(partial(wait_out, handle, self._sleep, self._live.report)):
                for event in events:
                    await stream.ack(event)

    async def _sweep(self, _: faust.App) -> None:
        await self._in_thread(self._live.sweep)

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
        """Never raises: Faust would restart the agent and could then commit past the batch."""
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


def faust_credentials(security: Security) -> Any:
    if security.username:
        return faust.SASLCredentials(
            username=security.username,
            password=security.password,
            ssl_context=security.tls,
            mechanism=security.mechanism,
        )
    return faust.SSLCredentials(security.tls) if security.tls else None


def _received(event: EventT[Any]) -> Received:
    message = event.message
    return Received(
        message.partition, message.offset, message.timestamp, message.key, message.value
    )


async def _log_assignment(_: Any, assigned: Any, **__: Any) -> None:
    log.info("This worker has partitions %s.", sorted(each.partition for each in assigned))
