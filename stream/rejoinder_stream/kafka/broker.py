"""Kafka as plain, blocking calls, for everything but the workers' own consumer."""

import asyncio
import logging
import re
import ssl
from collections.abc import Coroutine, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition, errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.conn import collect_hosts, create_conn

from rejoinder.errors import OutageError, RejoinderError
from rejoinder.settings import Settings
from rejoinder_stream.kafka.security import Security

T = TypeVar("T")

_ADDRESS = re.compile(r"[\w.\[\]:-]+:\d{1,5}")
_TIMEOUT_SECONDS = 10
_LARGEST_MESSAGE_BYTES = 4 * 1024 * 1024  # before compression

# What waiting will not mend, with the remedy.
_REFUSALS = {
    errors.SaslAuthenticationFailed: "Check REJOINDER_KAFKA_USERNAME and _PASSWORD.",
    errors.UnsupportedSaslMechanismError: "Set REJOINDER_KAFKA_SASL_MECHANISM to one that it has.",
    errors.IllegalSaslStateError: "This port has no SASL: unset REJOINDER_KAFKA_USERNAME.",
    ssl.SSLCertVerificationError: "Give its authority's certificate in REJOINDER_KAFKA_CA_FILE.",
    errors.TopicAuthorizationFailedError: "Give this user rights to Rejoinder's topics.",
    errors.GroupAuthorizationFailedError: "Give this user rights to the workers' group.",
    errors.MessageSizeTooLargeError: "Raise the topic's max.message.bytes to Kafka's default.",
}

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ProducerRecord:
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes]] = ()


@dataclass(frozen=True, slots=True)
class ConsumerRecord:
    partition: int
    offset: int
    timestamp: float
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes]] = ()


def unread(held: range, position: int) -> int:
    """Counts a partition's messages that stand at this offset or after it."""
    return len(range(max(position, held.start), held.stop))


class Broker:
    """Reaches the cluster. Publish from one thread only: other calls make their own connection."""

    def __init__(self, settings: Settings) -> None:
        self.addresses = [address.strip() for address in (settings.kafka or "").split(",")]
        if not all(map(_ADDRESS.fullmatch, self.addresses)):
            raise RejoinderError(
                "Kafka's address is needed, as HOST:PORT. Give --kafka or REJOINDER_KAFKA."
            )
        self.posts_topic = f"{settings.kafka_prefix}.posts"
        self.dead_letter_topic = f"{settings.kafka_prefix}.dead-letters"
        self.group = f"{settings.kafka_prefix}-workers"
        self.security = Security.from_settings(settings)
        self._settings = settings
        self._options = {
            "bootstrap_servers": self.addresses,
            "client_id": "rejoinder",
            "request_timeout_ms": _TIMEOUT_SECONDS * 1000,
            **self.security.client_options(),
        }
        self._publishing = asyncio.Runner()
        self._producer: AIOKafkaProducer | None = None

    def ensure_topics(self) -> None:
        """Creates the missing topics. One that exists is left as its operator set it."""
        self._call(self._ensure_topics())

    def publish(self, topic: str, messages: Iterable[ProducerRecord]) -> None:
        """Sends the messages, and returns once every replica in sync has them."""
        with self._outages():
            self._publishing.run(self._publish(topic, messages))

    def offsets(self, topic: str) -> dict[int, range]:
        """Gives the offsets that each partition still holds."""
        return self._call(self._offsets(topic))

    def committed(self) -> dict[int, range]:
        """Gives each partition's offsets from its oldest post to the group's committed one."""
        held = self.offsets(self.posts_topic)
        done = self._call(self._committed(held))
        return {n: range(held[n].start, max(held[n].start, done[n])) for n in held}

    def backlog(self) -> int:
        """Counts the posts that the workers have not yet acknowledged."""
        held = self.offsets(self.posts_topic)
        done = self._call(self._committed(held))
        return sum(unread(held[n], done[n]) for n in held)

    def read(self, topic: str, partition: int, offsets: range) -> list[ConsumerRecord]:
        return self._call(self._read(TopicPartition(topic, partition), offsets))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._producer:
            with suppress(TimeoutError, errors.KafkaError):
                self._publishing.run(asyncio.wait_for(self._producer.stop(), 3))
        self._publishing.close()

    def _call(self, call: Coroutine[Any, Any, T]) -> T:
        with self._outages():
            return asyncio.run(asyncio.wait_for(call, 3 * _TIMEOUT_SECONDS))

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except errors.UnknownTopicOrPartitionError:
            raise OutageError(
                f"Kafka lacks the topics {self._settings.kafka_prefix}.*. Start a worker, "
                "which creates them, or check REJOINDER_KAFKA_PREFIX."
            ) from None
        except (errors.KafkaError, OSError) as error:
            cause: Exception = error
            if isinstance(error, errors.KafkaConnectionError):
                cause = asyncio.run(self._connection_fault()) or error
            kafka, kind = f"Kafka at {','.join(self.addresses)}", type(cause)
            if remedy := _REFUSALS.get(kind):
                raise RejoinderError(
                    f"{kafka} cannot be used ({kind.__name__}). {remedy}"
                ) from None
            raise OutageError(
                f"{kafka} is not available ({kind.__name__}). "
                "Check that it is up, and the REJOINDER_KAFKA_* settings for TLS and SASL."
            ) from None

    async def _connection_fault(self) -> Exception | None:
        """Connects once more, since aiokafka's clients report a wrong password as an outage."""
        ((host, port, _),) = collect_hosts(self.addresses[0])
        options = self.security.client_options()
        try:
            connection = await create_conn(host, port, request_timeout_ms=3000, **options)
        except (errors.KafkaError, OSError) as error:
            return error
        connection.close()
        return None

    async def _ensure_topics(self) -> None:
        settings = self._settings
        retention = {
            "retention.ms": str(settings.kafka_retention_hours * 3_600_000),
            # Kafka deletes whole segments only, and by default lets one stay open for a week.
            "segment.ms": str(3_600_000),
        }
        partitions = {self.posts_topic: settings.kafka_partitions, self.dead_letter_topic: 1}
        admin = AIOKafkaAdminClient(**self._options)
        try:
            await admin.start()
            for name in partitions.keys() - await admin.list_topics():
                topic = NewTopic(
                    name, partitions[name], settings.kafka_replicas, topic_configs=retention
                )
                ((_, code, *_),) = (await admin.create_topics([topic])).topic_errors
                if code not in (0, errors.TopicAlreadyExistsError.errno):
                    raise RejoinderError(
                        f"Kafka refused to create {name} ({errors.for_code(code).__name__}). "
                        "Check REJOINDER_KAFKA_REPLICAS and "
                        "this user's rights, or create it yourself."
                    )
        finally:
            await admin.close()

    async def _publish(self, topic: str, messages: Iterable[ProducerRecord]) -> None:
        producer = self._producer or await self._start_producer()
        try:
            pending = {
                await producer.send(topic, m.value, m.key, headers=list(m.headers))
                for m in messages
            }
            # An idempotent producer retries by itself, without end and without a word.
            while pending:
                sent, pending = await asyncio.wait(pending, timeout=_TIMEOUT_SECONDS)
                await asyncio.gather(*sent)
                if pending:
                    log.warning("Kafka has not yet confirmed %d messages. Waiting.", len(pending))
        except errors.KafkaError:
            # Some errors leave a producer dead for good, so the next try starts another.
            self._producer = None
            with suppress(TimeoutError, errors.KafkaError):
                await asyncio.wait_for(producer.stop(), 3)
            await producer.client.close()
            raise

    async def _start_producer(self) -> AIOKafkaProducer:
        producer = AIOKafkaProducer(
            acks="all",
            enable_idempotence=True,
            compression_type="gzip",
            max_request_size=_LARGEST_MESSAGE_BYTES,
            **self._options,
        )
        try:
            await asyncio.wait_for(producer.start(), 3 * _TIMEOUT_SECONDS)
        except BaseException:
            await producer.stop()
            raise
        self._producer = producer
        return producer

    async def _offsets(self, topic: str) -> dict[int, range]:
        consumer = AIOKafkaConsumer(topic, **self._options)
        try:
            await consumer.start()
            partitions = [
                TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic) or ()
            ]
            first = await consumer.beginning_offsets(partitions)
            end = await consumer.end_offsets(partitions)
        finally:
            await consumer.stop()
        return {each.partition: range(first[each], end[each]) for each in partitions}

    async def _committed(self, partitions: Iterable[int]) -> dict[int, int]:
        consumer = AIOKafkaConsumer(group_id=self.group, enable_auto_commit=False, **self._options)
        try:
            await consumer.start()
            return {
                n: await consumer.committed(TopicPartition(self.posts_topic, n)) or 0
                for n in partitions
            }
        finally:
            await consumer.stop()

    async def _read(self, partition: TopicPartition, offsets: range) -> list[ConsumerRecord]:
        found = []
        consumer = AIOKafkaConsumer(auto_offset_reset="none", **self._options)
        try:
            await consumer.start()
            consumer.assign([partition])
            consumer.seek(partition, offsets.start)
            while await consumer.position(partition) < offsets.stop:
                records = (await consumer.getmany(timeout_ms=500)).get(partition, [])
                found += [
                    ConsumerRecord(
                        r.partition, r.offset, r.timestamp / 1000, r.key, r.value, r.headers
                    )
                    for r in records
                    if r.offset in offsets
                ]
        finally:
            await consumer.stop()
        return found
