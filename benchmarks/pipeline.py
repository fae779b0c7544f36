"""The pipeline with constants for models: uv run benchmarks/pipeline.py DUMPS [OTHER_CHECKOUT]

Its rate is what one process can feed to a fast GPU. Each round replays other threads into a new
store. Another checkout, with its own .venv, takes turns on the same threads and the same server.
"""

import argparse
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil

from benchmarks.timing import as_dump, records_in, sample, spread
from tests.services.postgres import Postgres, find_programs

# Every release since 0.3.0 has these two modules.
REPLAYER = """
import sys
from pathlib import Path
from benchmarks.constants import Constants
from benchmarks.timing import replay_seconds
for line in sys.stdin:
    dump, db = line.rstrip().split(maxsplit=1)
    print(replay_seconds(Path(dump), Constants(), db), flush=True)
"""


class Replayer(subprocess.Popen):
    """A checkout's pipeline, in a process that waits for dumps."""

    def __init__(self, checkout):
        command = [checkout.absolute() / ".venv/bin/python", "-B", "-c", REPLAYER]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        super().__init__(command, cwd=checkout, text=True, **pipes)

    def seconds(self, dump, db):
        print(dump, db, file=self.stdin, flush=True)
        return float(self.stdout.readline())


def cpu_seconds_of(pid):
    """With its children, living or not: PostgreSQL has one for each connection."""
    own = psutil.Process(pid)
    while True:
        try:
            return sum(sum(each.cpu_times()[:4]) for each in (own, *own.children()))
        except psutil.NoSuchProcess:  # its time has passed to its parent
            continue


def costs(replayer, server, db, records):
    """Gives the seconds on the clock, and those of CPU in the pipeline and the server together."""
    with as_dump(records[:1]) as opening, as_dump(records) as dump:
        replayer.seconds(opening, db)  # which makes the tables
        before = cpu_seconds_of(replayer.pid) + cpu_seconds_of(server.pid)
        clock = replayer.seconds(dump, db)
        return clock, cpu_seconds_of(replayer.pid) + cpu_seconds_of(server.pid) - before


def report(title, rates):
    """`rates` has a row for each round, and a column for each checkout."""
    ours, *others = zip(*rates, strict=True)
    print(f"  {title:13}{spread(ours, ',.0f')}", end="")
    for theirs in others:
        ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
        print(f" against {spread(theirs, ',.0f')}: {spread(ratios, '.2f')} times", end="")
    print(flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("dumps", type=Path, help="a folder of .ndjson or .zst files")
    parser.add_argument("other", type=Path, nargs="?")
    parser.add_argument("--comments", type=int, default=20_000, help="in each round")
    parser.add_argument("--rounds", type=int, default=3)
    asked = parser.parse_args()
    records = records_in(asked.dumps)
    samples = [sample(records, asked.comments, seed) for seed in range(asked.rounds)]
    with ExitStack() as stack:
        server = stack.enter_context(Postgres(find_programs()))
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        checkouts = filter(None, (Path(__file__).parents[1], asked.other))
        replayers = [stack.enter_context(Replayer(checkout)) for checkout in checkouts]
        for kind, new_db in (
            ("PostgreSQL", server.new_database),
            ("SQLite", lambda: f"{tempfile.mkdtemp(dir=folder)}/run.db"),
        ):
            rates = [
                [[len(some) / s for s in costs(each, server, new_db(), some)] for each in replayers]
                for some in samples
            ]
            print(f"{kind}: posts in")
            for place, title in enumerate(("a second", "a CPU second")):
                report(title, [[both[place] for both in row] for row in rates])
