"""Where the store stands in each partition.

Each partition's next offset is committed with the posts. Kafka's own offsets only say where to
start, so a consumer that skips, or a store restored from a backup, loses nothing that Kafka holds.
"""

from collections.abc import Iterator, Sequence

from rejoinder.store.reader import Reader
from rejoinder_stream.kafka.broker import Broker, ConsumerRecord, unread


def offset_key(topic: str, partition: int) -> str:
    """Names the checkpoint that holds a partition's next offset."""
    return f"kafka {topic}/{partition}"


def time_key(topic: str, partition: int) -> str:
    """Names the checkpoint that holds the time of the last message read from a partition."""
    return f"{offset_key(topic, partition)} time"


def lag(broker: Broker, reader: Reader) -> int:
    """Counts the messages that Kafka holds and the store does not."""
    topic = broker.posts_topic
    held = {offset_key(topic, n): offsets for n, offsets in broker.offsets(topic).items()}
    positions = reader.positions(held)
    return sum(unread(held[key], positions[key]) for key in held)


def unbroken_runs(batch: Sequence[ConsumerRecord]) -> Iterator[list[ConsumerRecord]]:
    """Splits a batch wherever a partition's offsets jump."""
    run: list[ConsumerRecord] = []
    expected: dict[int, int] = {}
    for message in batch:
        if expected.get(message.partition, message.offset) != message.offset:
            yield run
            run, expected = [], {}
        run.append(message)
        expected[message.partition] = message.offset + 1
    yield run
