"""The whole stack under repeated faults: uv run benchmarks/soak.py [MINUTES]

Four invented comments a second flow throughout. At the end, the rows must equal an embedded run's.
One worker is never restarted, nor Triton and the ingestor in the second half, so growth would show.
"""

import logging
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle
from pathlib import Path

import psutil

from tests.services.stack import whole_stack
from tests.services.town import Town

OUTAGE_SECONDS, CALM_SECONDS = 10, 25


def faults(stack, worker, ingestor):
    """How each begins and ends."""
    return {
        "a worker killed": (worker.kill, worker.start),
        "PostgreSQL away": (stack.postgres.stop, stack.postgres.start),
        "Triton away": (stack.triton.stop, lambda: stack.triton.start().wait_until_ready()),
        "Kafka away": (stack.kafka.kill, stack.kafka.start),
        "the ingestor killed": (ingestor.kill, ingestor.start),
    }


def megabytes(process):
    own = psutil.Process(process.child.pid)
    return sum(each.memory_info().rss for each in (own, *own.children())) / 1e6


def main(minutes="30"):
    seconds, done = float(minutes) * 60, Counter()
    quick = {"poll_seconds": 1, "reddit_requests_per_minute": 6000}
    with tempfile.TemporaryDirectory() as folder, whole_stack(Path(folder), **quick) as stack:
        town = Town(stack, comments=int(5 * seconds))
        steady, victim = stack.start_workers(2)
        ingestor, start = stack.start("ingest", "town"), time.monotonic()
        watched = {"worker": steady, "ingestor": ingestor, "Triton": stack.triton}
        with town.talking():
            for name, (begin, end) in cycle(faults(stack, victim, ingestor).items()):
                if (elapsed := time.monotonic() - start) > seconds:
                    break
                if elapsed > seconds / 2 and ("Triton" in name or "ingestor" in name):
                    continue
                begin()
                time.sleep(OUTAGE_SECONDS)
                end()
                time.sleep(CALM_SECONDS)
                done[name] += 1
                sizes = ", ".join(f"{n} {megabytes(each):.0f} MB" for n, each in watched.items())
                print(f"{elapsed / 60:4.1f} min, {name}: {sizes}", flush=True)
        town.assert_rows_equal_the_embedded_run()
        assert all(process.is_running() for process in stack.processes)
        print(f"{len(town.posted):,} posts, none lost or counted twice, through {dict(done)}")


if __name__ == "__main__":
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # a line for each look at Kafka
    main(*sys.argv[1:])
