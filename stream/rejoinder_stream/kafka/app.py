"""The Faust app: an agent that tags the posts topic, and timers for what no message brings."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import faust
from faust.types import TP, EventT

from rejoinder.settings import Settings
from rejoinder_stream.kafka.broker import Broker, ConsumerRecord
from rejoinder_stream.kafka.security import Security

_SWEEP_CHECK_SECONDS = 0.25

log = logging.getLogger(__name__)


def create_app(
    settings: Settings,
    broker: Broker,
    commit_batch: Callable[[Sequence[ConsumerRecord]], Awaitable[bool]],
    sweep: Callable[[], Awaitable[object]],
    catch_up: Callable[[set[int]], Awaitable[object]],
) -> faust.App:
    """Builds the app on the running event loop.

    `commit_batch` answers whether the store now holds the batch. It must not raise, since Faust
    would restart the agent and could then commit its offsets past the batch.
    """
    app = faust.App(
        broker.group,
        broker=[f"kafka://{address}" for address in broker.addresses],
        broker_credentials=faust_credentials(broker.security),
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
    # Raw, because Faust would acknowledge, and so lose, a message that it could not decode.
    posts = app.topic(broker.posts_topic, key_serializer="raw", value_serializer="raw")

    @app.agent(posts, name="tagger", concurrency=1)
    async def tagger(stream: Any) -> None:
        async for events in stream.noack_take(settings.batch_size, within=settings.batch_seconds):
            if await commit_batch([_record(event) for event in events]):
                for event in events:
                    await stream.ack(event)

    @app.timer(_SWEEP_CHECK_SECONDS)  # type: ignore[untyped-decorator]
    async def sweeper(_: faust.App) -> None:
        await sweep()

    partitions: set[int] = set()

    async def note_assignment(_: faust.App, assigned: set[TP], **__: Any) -> None:
        nonlocal partitions
        partitions = {each.partition for each in assigned}
        log.info("This worker has partitions %s.", sorted(partitions))

    app.on_partitions_assigned.connect(note_assignment)  # type: ignore[arg-type]

    @app.timer(settings.kafka_session_seconds)  # type: ignore[untyped-decorator]
    async def offset_checker(_: faust.App) -> None:
        await catch_up(partitions)

    return app


def faust_credentials(security: Security) -> Any:
    if security.username:
        return faust.SASLCredentials(
            username=security.username,
            password=security.password,
            ssl_context=security.tls,
            mechanism=security.mechanism,
        )
    return faust.SSLCredentials(security.tls) if security.tls else None


def _record(event: EventT[Any]) -> ConsumerRecord:
    message = event.message
    return ConsumerRecord(
        message.partition, message.offset, message.timestamp, message.key, message.value
    )
