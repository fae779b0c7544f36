"""A batch of Kafka messages into the store, with any that the consumer skipped."""

import time
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from rejoinder.domain.post import ANY_SUBREDDIT, Checkpoint, Gap, Post, Rejection
from rejoinder.errors import OtherSecretError
from rejoinder_stream.kafka import messages
from rejoinder_stream.kafka.broker import Broker, ConsumerRecord
from rejoinder_stream.kafka.dead_letters import as_dead_letter
from rejoinder_stream.kafka.offsets import offset_key, time_key, unbroken_runs
from rejoinder_stream.pipeline.live import LivePipeline
from rejoinder_stream.pipeline.pipeline import BATCH_SIZE
from rejoinder_stream.sources.fields import UnreadableError


class BatchHandler:
    def __init__(self, broker: Broker, live: LivePipeline) -> None:
        self._broker = broker
        self._topic = broker.posts_topic
        self._live = live
        self._fingerprint: str | None = None
        self._was_busy = False

    def handle(self, batch: Sequence[ConsumerRecord]) -> None:
        """Stores and tags the batch, which may then be acknowledged. If it raises, call again."""
        self._was_busy = True
        for run in unbroken_runs(batch):
            firsts = {message.partition: message for message in reversed(run)}
            for partition, position in self._positions(firsts).items():
                if skipped := range(position, firsts[partition].offset):
                    self._recover(partition, skipped, firsts[partition].timestamp)
            self._commit(run)

    def catch_up(self, partitions: Collection[int]) -> None:
        """Recovers what the consumer is past, in partitions where no next message shows the jump.

        It does nothing if a batch came since the last call, as more may wait in Faust's buffer.
        """
        was_busy, self._was_busy = self._was_busy, False
        if was_busy or not partitions:
            return
        passed = self._broker.committed()
        for partition, position in self._positions(passed.keys() & partitions).items():
            if skipped := range(position, passed[partition].stop):
                self._recover(partition, skipped, time.time())

    def _positions(self, partitions: Collection[int]) -> dict[int, int]:
        keys = {partition: offset_key(self._topic, partition) for partition in partitions}
        with self._live.store.transaction() as transaction:
            positions = transaction.checkpoints.positions(keys.values())
        return {partition: positions[key] for partition, key in keys.items()}

    def _recover(self, partition: int, skipped: range, ended_at: float) -> None:
        """Reads what was skipped, and records a gap for what retention has already taken."""
        oldest = self._broker.offsets(self._topic)[partition].start
        held = skipped[max(oldest - skipped.start, 0) :]
        if held.start > skipped.start:
            first = self._broker.read(self._topic, partition, held[:1]) if held else []
            self._note_gap(partition, held.start, first[0].timestamp if first else ended_at)
        for start in range(0, len(held), BATCH_SIZE):
            self._commit(
                self._broker.read(self._topic, partition, held[start : start + BATCH_SIZE])
            )

    def _note_gap(self, partition: int, next_offset: int, ended_at: float) -> None:
        key = time_key(self._topic, partition)
        with self._live.store.transaction() as transaction:
            last_read = transaction.checkpoints.positions([key])[key]
            gap = Gap(
                ANY_SUBREDDIT,
                datetime.fromtimestamp(last_read, UTC) if last_read else None,
                datetime.fromtimestamp(int(ended_at), UTC),
                f"Kafka's retention overtook partition {partition}",
            )
            transaction.health.note_gaps([gap])
            transaction.checkpoints.move(
                [Checkpoint(offset_key(self._topic, partition), next_offset)]
            )

    def _commit(self, run: Sequence[ConsumerRecord]) -> None:
        # 1. Decode.
        posts: list[Post] = []
        rejections: list[Rejection] = []
        dead_letters = []
        for received in run:
            try:
                message = messages.decode(received.value)
                self._check_secret(message.secret)
                posts += filter(None, [message.post])
                rejections += filter(None, [message.rejection])
            except UnreadableError as error:
                source = offset_key(self._topic, received.partition)
                rejections.append(Rejection(source, received.offset, str(error)))
                dead_letters.append(as_dead_letter(received, str(error)))
        # 2. Put what was unreadable somewhere safe.
        if dead_letters:
            self._broker.publish(self._broker.dead_letter_topic, dead_letters)
        # 3. Commit the posts with the offsets, and tag them.
        checkpoints = []
        for partition, last in sorted({m.partition: m for m in run}.items()):
            checkpoints.append(Checkpoint(offset_key(self._topic, partition), last.offset + 1))
            checkpoints.append(Checkpoint(time_key(self._topic, partition), int(last.timestamp)))
        self._live.process(posts, rejections, checkpoints, [message.timestamp for message in run])

    def _check_secret(self, fingerprint: str) -> None:
        if fingerprint != self._fingerprint:
            try:
                self._live.store.require_secret(fingerprint)
            except OtherSecretError:
                raise UnreadableError(
                    "sent with a REJOINDER_SECRET that is not the store's"
                ) from None
            self._fingerprint = fingerprint
