"""Latency and throughput from Kafka to SQL: uv run benchmarks/stack.py DUMP [WORKERS]

The first 300 comments go in at 20 a second, each timed from before it is published until a
reader sees its tags. The rest go in at once, for throughput.
"""

import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

import rejoinder
from rejoinder.domain.post import Post
from rejoinder.store.reader import Reader
from rejoinder_stream.kafka.broker import Broker
from rejoinder_stream.kafka.producer import PostProducer
from rejoinder_stream.sources.files.discovery import find_sources
from tests.invented import PSEUDONYMS
from tests.services.processes import wait_until
from tests.services.stack import whole_stack

RATE = 20
PACED_COMMENTS = 300
DONE = "SELECT substr(name, 4) FROM taggings UNION ALL SELECT comment_id FROM other_languages"


def latencies(comments: list[Post], producer: PostProducer, reader: Reader) -> list[float]:
    sent: dict[str, float] = {}
    seen: dict[str, float] = {}
    expected = sum(bool(comment.text) for comment in comments)
    deadline = time.monotonic() + len(comments) / RATE + 120

    def watch() -> None:
        while len(seen) < expected and time.monotonic() < deadline:
            with reader.stream(DONE) as (_, rows):
                ids = [row[0] for row in rows]
            seen.update(dict.fromkeys(set(ids) - seen.keys(), time.monotonic()))
            time.sleep(0.05)

    watcher = threading.Thread(target=watch)
    watcher.start()
    start = time.monotonic()
    for number, comment in enumerate(comments):
        time.sleep(max(start + number / RATE - time.monotonic(), 0))
        sent[comment.id] = time.monotonic()
        producer.deliver([comment])
    watcher.join()
    return [seen.get(c.id, np.inf) - sent[c.id] for c in comments if c.text]


def main(dump: str, workers: str = "2") -> None:
    records = [e.record for source in find_sources([Path(dump)], PSEUDONYMS) for e in source.read()]
    posts = [record for record in records if isinstance(record, Post)]
    comments = sorted((p for p in posts if p.is_comment), key=lambda post: post.created_at)
    paced, burst = comments[:PACED_COMMENTS], comments[PACED_COMMENTS:]
    with (
        tempfile.TemporaryDirectory() as folder,
        whole_stack(Path(folder)) as stack,
        Broker(stack.settings) as broker,
        rejoinder.open(stack.db) as reader,
    ):
        stack.start_workers(int(workers))
        producer = PostProducer(broker, PSEUDONYMS.fingerprint)
        producer.deliver([post for post in posts if not post.is_comment])
        time.sleep(2 * stack.settings.kafka_session_seconds)  # the last rebalance ends

        times = latencies(paced, producer, reader)
        median, p95, worst = np.quantile(times, [0.5, 0.95, 1])
        print(f"At {RATE} a second: median {median:.2f} s, 95% {p95:.2f} s, worst {worst:.2f} s")

        total, start = sum(bool(comment.text) for comment in comments), time.monotonic()
        producer.deliver(burst)
        wait_until(lambda: len(reader.query(DONE)) == total, 600)
        print(f"At once: {(total - len(times)) / (time.monotonic() - start):.0f} comments a second")
        size = reader.query("SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables")
        print(f"PostgreSQL: {size.iat[0, 0] / total:,.0f} bytes a comment")


if __name__ == "__main__":
    main(*sys.argv[1:])
