"""Messages that a worker could not read, kept so that they can be inspected and sent again."""

from collections.abc import Iterator
from dataclasses import dataclass

from rejoinder.domain.post import Checkpoint
from rejoinder.store.reader import Reader
from rejoinder.store.writer import Store
from rejoinder_stream.kafka.broker import Broker, ConsumerRecord, ProducerRecord
from rejoinder_stream.kafka.offsets import offset_key

_READ_AT_ONCE = 1000
_LARGEST_BYTES = 900_000  # a broker refuses a megabyte, and that would block the partition


@dataclass(frozen=True, slots=True)
class DeadLetter:
    origin: str
    cause: str
    received: ConsumerRecord


def as_dead_letter(message: ConsumerRecord, cause: str) -> ProducerRecord:
    origin = f"partition {message.partition}, offset {message.offset}"
    value = message.value
    if value and len(value) > _LARGEST_BYTES:
        value, cause = value[:_LARGEST_BYTES], f"{cause}; cut from {len(value):,} bytes"
    headers = [("origin", origin.encode()), ("cause", cause.encode())]
    return ProducerRecord(message.key and message.key[:1000], value, headers)


def waiting(broker: Broker, reader: Reader) -> Iterator[list[DeadLetter]]:
    """Yields those not yet replayed, a page at a time, up to the topic's present end."""
    topic = broker.dead_letter_topic
    for partition, held in broker.offsets(topic).items():
        (replayed,) = reader.positions([offset_key(topic, partition)]).values()
        # A checkpoint past the end is from a topic that has since been made anew.
        offsets = range(
            replayed if replayed in range(held.start, held.stop + 1) else held.start, held.stop
        )
        for start in range(0, len(offsets), _READ_AT_ONCE):
            page = broker.read(topic, partition, offsets[start : start + _READ_AT_ONCE])
            yield [DeadLetter(_header(m, "origin"), _header(m, "cause"), m) for m in page]


def replay(broker: Broker, reader: Reader, store: Store) -> int:
    """Sends them back to the workers. One that is still unreadable is a dead letter again."""
    count = 0
    for page in filter(None, waiting(broker, reader)):
        messages = [letter.received for letter in page]
        broker.publish(broker.posts_topic, (ProducerRecord(m.key, m.value) for m in messages))
        last = messages[-1]
        with store.transaction() as transaction:
            transaction.checkpoints.move(
                [Checkpoint(offset_key(broker.dead_letter_topic, last.partition), last.offset + 1)]
            )
        count += len(page)
    return count


def _header(message: ConsumerRecord, name: str) -> str:
    return (dict(message.headers).get(name) or b"").decode(errors="replace")
