"""What a comment costs in threads of extreme shape: uv run benchmarks/shapes.py [postgresql]

The models are constants, since they read a comment and two ancestors whatever the shape. Each run
is a process under a cap on memory. The dashboard's figure is its Thread page on the first thread.
"""

import os
import sys
import tempfile
from contextlib import nullcontext

from benchmarks.constants import Constants
from benchmarks.timing import apart, as_dump, replay_seconds, seconds
from tests.dashboard.visiting import Tab
from tests.invented import dump_comment, dump_submission
from tests.services.postgres import Postgres, find_programs


def talk(comments, parent_of, a_thread=None):
    """`parent_of` gives a comment's parent from its place in the thread."""
    a_thread = a_thread or comments
    records = [dump_submission(f"s{n}") for n in range(comments // a_thread)]
    for number in range(comments):
        thread, place = divmod(number, a_thread)
        parent = parent_of(place)
        parent = None if parent is None else f"c{thread}x{parent}"
        records.append(dump_comment(f"c{thread}x{place}", parent, f"s{thread}"))
    return records


def in_fours(place):
    return place - 1 if place % 4 else None


def in_a_chain(place):
    return place - 1 if place else None


SHAPES = {
    "1,000 threads of 100": lambda: talk(100_000, in_fours, 100),
    "one thread of 100,000": lambda: talk(100_000, in_fours),
    "one branch of 100,000": lambda: talk(100_000, lambda place: place // 8 if place else None),
    "100,000 orphans": lambda: talk(100_000, lambda place: f"gone{place}"),
    "10,000 deep": lambda: talk(10_000, in_a_chain),
    "10,000 deep, last first": lambda: talk(10_000, in_a_chain)[::-1],
    "10,000 deep, root missing": lambda: talk(10_000, lambda place: place - 1),
}


def thread_page(db):
    os.environ["REJOINDER_DB"] = db
    return seconds(Tab("thread?thread=s0").refresh)


if __name__ == "__main__":
    server = Postgres(find_programs()) if sys.argv[1:] else nullcontext()
    with tempfile.TemporaryDirectory() as folder, server as postgres:
        for number, (name, shape) in enumerate(SHAPES.items()):
            records = shape()
            db = postgres.new_database() if postgres else f"{folder}/{number}.db"
            with as_dump(records) as dump:
                spent, peak = apart(replay_seconds, dump, Constants(), db)
            drawn, page_peak = apart(thread_page, db)
            in_thread = sum(record.get("link_id") == "t3_s0" for record in records)
            print(
                f"{name:26} pipeline {1e6 * spent / len(records):4.0f} µs a post, {peak:.0f} MB; "
                f"page {drawn:.2f} s, {1e6 * drawn / in_thread:.0f} µs a post, {page_peak:.0f} MB",
                flush=True,
            )
