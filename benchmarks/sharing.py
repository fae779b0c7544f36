"""Processes that share a store: uv run python -m benchmarks.sharing [COMMENTS]

The model only sleeps, as for a worker that waits for Triton. The first part times one worker
and four on a backlog. The second times live comments while a replay fills the same store.
"""

import multiprocessing
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from threading import Barrier

from benchmarks.constants import Constants
from benchmarks.timing import as_dump, replay_seconds
from rejoinder.domain.tagging import Tagging, Turn
from rejoinder.settings import Settings
from rejoinder.store.reader import Reader
from rejoinder.store.writer import Store
from rejoinder_stream.pipeline.live import LivePipeline
from rejoinder_stream.pipeline.pipeline import Pipeline
from rejoinder_stream.sources.files.discovery import find_sources
from tests.invented import PSEUDONYMS, comment, dump_discussions, select, submission
from tests.services.postgres import Postgres, find_programs

SECONDS_A_COMMENT = 0.005
SECONDS_BETWEEN_LIVE_COMMENTS = 0.2
SECONDS_BETWEEN_SWEEPS = 0.25
COMMENTS_A_THREAD = 40


class Sleeper(Constants):
    def tag(self, turns: Sequence[Turn]) -> dict[int, Tagging]:
        taggings = super().tag(turns)
        time.sleep(SECONDS_A_COMMENT * len(taggings))
        return taggings


def work_off(db: str, all_started: Barrier) -> float:
    """Sweeps as an idle worker does. Returns the seconds until it last tagged anything."""
    with Store(db) as store, Reader(db) as reader:
        pipeline = Pipeline(store, Sleeper())
        live = LivePipeline(pipeline, Settings())
        all_started.wait()
        start = done_at = time.monotonic()
        while True:
            before = pipeline.stats.tagged
            live.sweep()
            if pipeline.stats.tagged > before:
                done_at = time.monotonic()
            elif reader.status().due:
                time.sleep(SECONDS_BETWEEN_SWEEPS)
            else:
                return done_at - start


def backlog_seconds(db: str, dump: Path, workers: int) -> float:
    (source,) = find_sources([dump], PSEUDONYMS)
    with Store(db) as store:
        Pipeline(store, Sleeper()).record([entry.record for entry in source.read()])
    with processes(workers) as pool, multiprocessing.get_context("spawn").Manager() as shared:
        return max(pool.map(work_off, [db] * workers, [shared.Barrier(workers)] * workers))


def live_latencies(db: str, dump: Path) -> list[float]:
    """Seconds from when each comment was written until the views showed it."""
    latencies: list[float] = []
    with Store(db) as store, processes(1) as pool:
        live = LivePipeline(Pipeline(store, Sleeper()), Settings())
        live.process([submission("live")])
        replaying = pool.submit(replay_seconds, dump, Sleeper(), db)
        while not select(db, "SELECT 1 FROM taggings LIMIT 1"):
            time.sleep(0.2)
        started, sent, waiting = time.time(), 0, {}
        while waiting or not replaying.done():
            written = int((time.time() - started) / SECONDS_BETWEEN_LIVE_COMMENTS)
            numbers = range(0) if replaying.done() else range(sent, written)
            now = datetime.now(UTC).replace(microsecond=0)
            posts = {n: comment(f"live{n}", thread="live", created_at=now) for n in numbers}
            sent, waiting = sent + len(posts), waiting | posts
            if posts:
                live.process(list(posts.values()))
            with store.transaction() as transaction:
                tagged = transaction.results(Sleeper.version).of([p.name for p in waiting.values()])
            for number in [n for n, post in waiting.items() if post.name in tagged]:
                latencies.append(time.time() - started - number * SECONDS_BETWEEN_LIVE_COMMENTS)
                del waiting[number]
            live.sweep()
            time.sleep(0.05)
        replaying.result()
    return latencies


def processes(count: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


if __name__ == "__main__":
    comments = int(sys.argv[1]) if sys.argv[1:] else 20_000
    records = dump_discussions(comments, threads=comments // COMMENTS_A_THREAD)
    with (
        Postgres(find_programs()) as postgres,
        tempfile.TemporaryDirectory() as folder,
        as_dump(records) as dump,
    ):
        print(
            f"{comments:,} comments, and a model that sleeps {SECONDS_A_COMMENT * 1000:g} ms each"
        )
        one, four = (backlog_seconds(postgres.new_database(), dump, n) for n in (1, 4))
        print(f"  one worker {one:.1f} s, four {four:.1f} s: {one / four:.2f} times as fast")
        for name, db in (("SQLite", f"{folder}/live.db"), ("PostgreSQL", postgres.new_database())):
            seconds = live_latencies(db, dump)
            p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
            print(
                f"  beside a replay on {name}: 95% of {len(seconds)} live comments within "
                f"{p95:.2f} s, and all within {max(seconds):.2f} s"
            )
