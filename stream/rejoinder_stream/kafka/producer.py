"""Posts into Kafka."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from rejoinder.domain.post import Post, Rejection
from rejoinder_stream.kafka import messages
from rejoinder_stream.kafka.broker import Broker, ProducerRecord
from rejoinder_stream.outages import wait_out
from rejoinder_stream.pipeline.replay import Pace, batches
from rejoinder_stream.pipeline.stats import FILTERED_OUT, RunStats
from rejoinder_stream.sources.source import Selection, Source, progress_through

# Any further ahead of the workers, and retention could take posts before they are read.
MAX_BACKLOG = 100_000
_SECONDS_BETWEEN_LOOKS = 5


class PostProducer:
    def __init__(self, broker: Broker, fingerprint: str) -> None:
        self.stats = RunStats()
        self._broker = broker
        self._fingerprint = fingerprint

    def deliver(self, posts: Sequence[Post], rejections: Sequence[Rejection] = ()) -> None:
        records: list[Post | Rejection] = [*posts, *rejections]
        outgoing = (
            ProducerRecord(*messages.encode(record, self._fingerprint)) for record in records
        )
        self._broker.publish(self._broker.posts_topic, outgoing)
        self.stats.count_read(posts, rejections)

    def replay(
        self,
        sources: Sequence[Source],
        selection: Selection,
        pace: Pace | None,
        on_progress: Callable[[str, float], None],
    ) -> None:
        unchecked = MAX_BACKLOG  # an earlier run may have left its posts waiting
        for source in sources:
            for batch in batches(source, selection, 0, pace):
                wait_out(partial(self.deliver, batch.posts, batch.rejections))
                self.stats.skipped[FILTERED_OUT] += batch.filtered_out
                done = progress_through(sources, source, batch.progress)
                on_progress(source.name, done)
                if (unchecked := unchecked + len(batch.posts)) >= MAX_BACKLOG:
                    unchecked = 0
                    while wait_out(self._broker.backlog) > MAX_BACKLOG:
                        on_progress("Waiting for the workers", done)
                        time.sleep(_SECONDS_BETWEEN_LOOKS)
