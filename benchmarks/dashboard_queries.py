"""Each page's time to draw as its store grows tenfold: uv run benchmarks/dashboard_queries.py

Invented comments go through the real pipeline, and their rows are then copied: back in time for
a longer history, or on the spot for busier subreddits.
"""

import argparse
import logging
import os
import statistics
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import sqlalchemy as sa
import streamlit as st

from rejoinder.store import schema
from rejoinder.store.database import Database
from rejoinder.store.engines import Access
from rejoinder_dashboard import scope
from rejoinder_dashboard.components import pulse
from rejoinder_stream.sources.fields import Fields
from rejoinder_stream.sources.reddit_json import parse_post
from tests.dashboard.visiting import Tab, forget_store
from tests.invented import PSEUDONYMS, ContextHashTagger, dump_discussions, feed
from tests.services.postgres import Postgres, find_programs

BLOCK, DAYS_A_BLOCK, RUNS = 10_000, 2, 3
MILLION = 1_000_000
IDS = {"name", "parent", "link", "branch", "thread_id", "comment"}
ADDRESSES = (
    *("overview", "health", "alerts", "backtest", "threads", "thread?thread=s0", "best", "search"),
    *("search?text=nowhere&with=Sarcasm", "trends", "compare", "moves", "audit"),
)
KINDS = [f"{db}-{growth}" for db in ("sqlite", "postgresql") for growth in ("history", "traffic")]


def first_block(db):
    records = dump_discussions(BLOCK, threads=240, seconds_apart=DAYS_A_BLOCK * 86_400 // BLOCK)
    posts = [parse_post(Fields(record), PSEUDONYMS) for record in records]
    posts = [replace(post, subreddit=f"town{int(post.thread_id[1:]) % 3}") for post in posts]
    tagger = ContextHashTagger()
    tagger.card = replace(tagger.card, alert_threshold=0.995)
    feed(db, *(posts[start : start + 1000] for start in range(0, len(posts), 1000)), tagger=tagger)


def copy_blocks(db, numbers, days_apart):
    with closing(Database(db, Access())) as database, database.transaction() as connection:
        is_sqlite = connection.dialect.name == "sqlite"

        def copied(column, number):
            days = number * days_apart
            if isinstance(column.type, schema.UtcTime):
                earlier = sa.func.datetime(column, f"-{days} days")
                return earlier if is_sqlite else column.op("-")(sa.literal(timedelta(days=days)))
            return column + f"x{number}" if column.name in IDS else column

        for table in (schema.posts, schema.taggings, schema.thread_hours, schema.alerts):
            key = next(column for column in table.primary_key if column.name in IDS)
            originals = (
                f"SELECT * FROM {table.name} WHERE {key.name} = replace({key.name}, 'x', '')"
            )
            connection.exec_driver_sql(f"CREATE TEMP TABLE block AS {originals}")
            block = sa.table("block", *(sa.column(c.name, c.type) for c in table.c))
            for number in numbers:
                rows = sa.select(*(copied(column, number) for column in block.c))
                connection.execute(table.insert().from_select(table.c.keys(), rows))
            connection.exec_driver_sql("DROP TABLE block")
        totals = schema.subreddit_totals
        connection.execute(
            totals.update().values(comments=totals.c.comments // numbers.start * numbers.stop)
        )
        if not is_sqlite:
            connection.exec_driver_sql("ANALYZE")  # as autovacuum would have


def milliseconds_by_page(db):
    os.environ["REJOINDER_DB"] = db
    forget_store()
    found = {}
    for address in ADDRESSES:
        tab = Tab(address)  # which warms the caches
        if address == "audit":
            tab.set("Your name", "ann")
        runs = []
        for _ in range(RUNS):
            st.cache_data.clear()  # as a new comment would
            start = time.perf_counter()
            tab.go(address)
            runs.append(1000 * (time.perf_counter() - start))
        assert not tab.texts(".rj-banner"), address
        found[address] = statistics.median(runs)
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("kinds", nargs="*", default=KINDS, help=", ".join(KINDS))
    parser.add_argument("--comments", type=int, default=MILLION, help="100,000 or more")
    asked = parser.parse_args()
    logging.disable(logging.WARNING)  # Streamlit warns that it has no server
    # A smaller run shrinks the pages' windows too, or its small store would not fill them.
    scope.LATEST_POSTS = scope.LATEST_POSTS * asked.comments // MILLION
    pulse.LATEST_POSTS = pulse.LATEST_POSTS * asked.comments // MILLION
    few = asked.comments // BLOCK // 10
    with tempfile.TemporaryDirectory() as folder, Postgres(find_programs()) as postgres:
        for kind in asked.kinds:
            db = f"{folder}/{kind}.db" if kind.startswith("sqlite") else postgres.new_database()
            days_apart = DAYS_A_BLOCK if kind.endswith("history") else 0
            first_block(db)
            copy_blocks(db, range(1, few), days_apart)
            small = milliseconds_by_page(db)
            copy_blocks(db, range(few, 10 * few), days_apart)
            print(f"\n{kind}: ms at {few * BLOCK:,}, at ten times that, and their ratio")
            for page, large in milliseconds_by_page(db).items():
                figures = f"{small[page]:6.0f}{large:6.0f}{large / small[page]:6.1f}"
                print(f"  {page:34}{figures}", flush=True)
