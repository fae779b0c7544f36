"""What each command costs: uv run benchmarks/commands.py [--comments 1000000] [NAME...]

Each runs once in a process of its own, start-up included, on a SQLite store of invented comments.
With `--comments 0` the store has 100, and the commands that take no store are timed too.
In a new environment, take the second run: the first also compiles the libraries.
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import chdir, closing
from pathlib import Path
from unittest import mock

from alembic import command
from backports import zstd

from benchmarks.large_stores import first_block, grow
from rejoinder.store.writer import Store
from tests.invented import SECRET, comment, dump_comment, feed, ndjson, submission
from tests.services.processes import rejoinder_command

FEW = 100
ROOT = Path(__file__).parents[1]
# Pushshift's records have some fifty keys, and about 1.3 kB.
OTHER_KEYS = {f"another_key_{n}": [None, False, 0, "a short text"][n % 4] for n in range(44)}
RENAMED = {"risky_comments": "flagged_comments", "risky_at": "flagged_at", "due": "change_distance"}
WITH_CONSTANTS = """
from benchmarks.constants import Constants
from rejoinder_cli.app import main
from rejoinder_inference.annotator import Annotator
Annotator.load = lambda *_: Constants()
main()
"""
ANNOTATE = """
import pandas, rejoinder
rejoinder.annotate(pandas.DataFrame({"text": [f"Bus {n} is late again." for n in range(10)]}))
"""


def python(program, line=""):
    return [sys.executable, "-c", program, *line.split()]


def cli(line):
    return rejoinder_command(*line.split())


WITHOUT_A_STORE = {
    "import": python("import rejoinder"),
    "help": cli("--help"),
    "tag": cli("tag exchange.txt"),
    "annotate": python(ANNOTATE),
}
# Those that change the store come last.
ON_A_STORE = {
    "csv": cli("export all.csv"),
    "parquet": cli("export all.parquet"),
    "convokit": cli("export all --format convokit"),
    "compare": cli("compare town0 --split 2024-03-02"),
    "digest": cli("digest town0"),
    "filter": python(WITH_CONSTANTS, "replay RC.zst --subreddit town7 --db filtered.db"),
    "migrate": cli("migrate --db 0.3.0.db"),
    "purge-author": cli("purge --author writer-c7"),
    "retag": python(WITH_CONSTANTS, "retag"),
    "purge-all": cli("purge --older-than 0"),
}


def write_store(comments):
    if comments > FEW:
        first_block("rejoinder.db")
        grow("rejoinder.db", comments, "history")
    else:
        said = (comment(f"c{n}", minute=15 * n, subreddit="town0") for n in range(comments))
        feed("rejoinder.db", [submission(subreddit="town0"), *said])


def write_dump(comments):
    """One in a hundred is from town7."""
    with zstd.open("RC.zst", "wb", level=1) as dump:
        for start in range(0, comments, 100):
            records = (
                dump_comment(f"c{start + n}", thread=f"s{start // 5000}x{n}", subreddit=f"town{n}")
                for n in range(100)
            )
            dump.write(ndjson(OTHER_KEYS | record for record in records))


def write_in_format_of_0_3_0():
    upgrade = command.upgrade
    with (
        mock.patch.object(command, "upgrade", lambda config, _: upgrade(config, "0005")),
        Store("0.3.0.db"),
    ):
        pass
    with closing(sqlite3.connect("0.3.0.db")) as old, old:
        old.execute("ATTACH 'rejoinder.db' AS today")
        for table in ("model_versions", "posts", "taggings", "trees", "thread_hours"):
            names = [row[1] for row in old.execute(f"PRAGMA main.table_info({table})")]
            columns = ", ".join(f'"{RENAMED.get(name, name)}"' for name in names)
            old.execute(f"INSERT INTO main.{table} SELECT {columns} FROM today.{table}")


def cpu_seconds(arguments):
    settings = os.environ | {"REJOINDER_SECRET": SECRET, "PYTHONPATH": str(ROOT)}
    settings.pop("PYTHONDONTWRITEBYTECODE", None)  # or each start would compile every library
    before = sum(os.times()[2:4])
    done = subprocess.run(arguments, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return sum(os.times()[2:4]) - before


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", help=", ".join(WITHOUT_A_STORE | ON_A_STORE))
    parser.add_argument("--comments", type=int, default=1_000_000, help="0, or 10,000 or more")
    asked = parser.parse_args()
    comments, commands = asked.comments or FEW, WITHOUT_A_STORE | ON_A_STORE
    names = asked.names or list(ON_A_STORE if asked.comments else commands)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("exchange.txt").write_text("Cars should be banned.\n---\nWhy? Shops need deliveries.")
        if ON_A_STORE.keys() & set(names) - {"filter"}:
            write_store(comments)
        if "filter" in names:
            write_dump(comments)
        if "migrate" in names:
            write_in_format_of_0_3_0()
        print(f"CPU seconds with {comments:,} comments")
        for name in names:
            print(f"  {name:14}{cpu_seconds(commands[name]):7.2f}", flush=True)
