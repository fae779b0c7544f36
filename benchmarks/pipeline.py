"""The pipeline with constants for models: uv run benchmarks/pipeline.py FOLDER_OF_NDJSON...

Its rate is what one process can feed to a fast GPU. The limit beside it parses the same lines and
inserts each as one row, in one transaction.
"""

import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.constants import Constants
from benchmarks.timing import as_dump, records_in, replay_seconds, seconds, spread
from tests.services.postgres import Postgres, find_programs

ROUNDS = 7
COLUMNS = ("id", "parent_id", "link_id", "subreddit", "author", "created_utc", "body", "title")


def parse_and_insert(dump: Path) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(sqlite3.connect(f"{folder}/limit.db")) as db,
        dump.open("rb") as lines,
    ):
        db.execute(f"CREATE TABLE posts ({', '.join(COLUMNS)}, PRIMARY KEY (id))")
        rows = ([record.get(name) for name in COLUMNS] for record in map(json.loads, lines))
        db.executemany(f"REPLACE INTO posts VALUES ({', '.join('?' * len(COLUMNS))})", rows)
        db.commit()


if __name__ == "__main__":
    with Postgres(find_programs()) as postgres:
        for folder in map(Path, sys.argv[1:]):
            records = records_in(folder)
            with as_dump(records) as dump:
                pairs = [
                    (seconds(parse_and_insert, dump), replay_seconds(dump, Constants()))
                    for _ in range(ROUNDS)
                ]
                served = replay_seconds(dump, Constants(), postgres.new_database())
            print(f"{folder.name}: {len(records):,} posts, and how many a second")
            print("  parse and insert", spread([len(records) / a for a, _ in pairs], ",.0f"))
            print("  the pipeline", spread([len(records) / b for _, b in pairs], ",.0f"))
            print("  its share of the limit", spread([a / b for a, b in pairs], ".1%"))
            print(f"  the pipeline on PostgreSQL {len(records) / served:,.0f}")
