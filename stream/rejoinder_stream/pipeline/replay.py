"""Reads sources to their end, in batches that can be committed and resumed from."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from rejoinder.domain.post import Checkpoint, Post, Rejection
from rejoinder_stream.pipeline.pipeline import BATCH_SIZE, Pipeline
from rejoinder_stream.pipeline.stats import FILTERED_OUT, READ_EARLIER
from rejoinder_stream.sources.files.reddit_dump import RedditDump
from rejoinder_stream.sources.source import Selection, Source, progress_through

_LINES_A_CHECKPOINT = 20_000  # when a filter keeps next to nothing
_PACED_BATCH_SECONDS = 0.5
_LONGEST_LULL_SECONDS = 10.0


@dataclass(slots=True)
class Batch:
    posts: list[Post] = field(default_factory=list)
    places: list[tuple[str, int]] = field(default_factory=list)  # each post's file and position
    rejections: list[Rejection] = field(default_factory=list)
    filtered_out: int = 0
    position: int = 0
    progress: float = 0.0  # the share of the source that has been read


class Pace:
    """Plays the comments' own time at a multiple of real time. Long lulls are cut short."""

    def __init__(self, speed: float, sleep: Callable[[float], object] = time.sleep) -> None:
        self._sleep = sleep
        self._speed = speed
        self._latest: datetime | None = None
        self._scheduled = time.monotonic()

    def seconds_until(self, post: Post) -> float:
        if post.is_comment and (self._latest is None or post.created_at > self._latest):
            lull = (post.created_at - (self._latest or post.created_at)).total_seconds()
            self._scheduled += min(lull / self._speed, _LONGEST_LULL_SECONDS)
            self._latest = post.created_at
        return self._scheduled - time.monotonic()

    def wait(self) -> None:
        self._sleep(max(self._scheduled - time.monotonic(), 0))


def batches(
    source: Source,
    selection: Selection,
    after: int,
    pace: Pace | None,
    next_size: Callable[[], int] = lambda: BATCH_SIZE,
) -> Iterator[Batch]:
    """Read the selected posts that follow a position, a bounded number at a time."""
    batch, size = Batch(), next_size()
    read = source.skim(selection, after) if isinstance(source, RedditDump) else source.read(after)
    for record, position, progress in read:
        if isinstance(record, Rejection):
            batch.rejections.append(record)
        elif record is None or not selection.keeps(record):
            batch.filtered_out += 1
        else:
            if pace and pace.seconds_until(record) > _PACED_BATCH_SECONDS:
                if batch.position:
                    yield batch
                    batch = Batch()
                pace.wait()
            batch.posts.append(record)
            batch.places.append((source.full_name, position))
        batch.position, batch.progress = position, progress
        is_full = len(batch.posts) + len(batch.rejections) >= size
        if is_full or batch.filtered_out >= _LINES_A_CHECKPOINT:
            yield batch
            batch, size = Batch(), next_size()
    if batch.position:
        yield batch


def _one_ahead(read: Iterable[Batch], pipeline: Pipeline) -> Iterator[Batch]:
    """So that the models have the next batch to encode while this one is written."""
    held: Batch | None = None
    for batch in read:
        pipeline.expect(batch.posts, held.posts if held else [])
        if held:
            yield held
        held = batch
    if held:
        yield held


def replay(
    sources: Sequence[Source],
    pipeline: Pipeline,
    selection: Selection,
    pace: Pace | None = None,
    on_progress: Callable[[str, float], None] = lambda task, progress: None,
) -> None:
    """Record and tag all that the sources hold, from where an earlier run stopped."""
    for source in sources:
        # Other filters keep other posts, so each selection has its own place in a source.
        key = f"{source.identity} {selection.identity}"
        after = pipeline.store.position_in(key)
        pipeline.stats.skipped[READ_EARLIER] += after
        read = batches(source, selection, after, pace, lambda: pipeline.batch_size)
        for batch in read if pace else _one_ahead(read, pipeline):
            pipeline.stats.skipped[FILTERED_OUT] += batch.filtered_out
            read_so_far = Checkpoint(key, batch.position)
            pipeline.record_and_tag(batch.posts, batch.rejections, [read_so_far], batch.places)
            if not pipeline.stats.submissions:
                # Submissions are read first, so there are none to wait for.
                pipeline.release_top_level(batch.posts)
            # Its own threads only: a live comment would wait for the whole of a long batch.
            threads = {post.thread_id for post in batch.posts}
            done = progress_through(sources, source, batch.progress)
            pipeline.tag_due(threads, partial(on_progress, source.name, done))

    pipeline.finish(partial(on_progress, "Finishing", 1.0))
