"""Each page's time in the store as it grows tenfold: uv run benchmarks/dashboard_queries.py

Invented comments go through the real pipeline, and their rows are then copied: back in time for
a longer history, or on the spot for busier subreddits.
"""

import os
import statistics
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import timedelta

import sqlalchemy as sa
import streamlit as st
from streamlit.testing.v1 import AppTest

from rejoinder.store import schema
from rejoinder.store.database import Database
from rejoinder.store.engines import Access
from rejoinder_stream.sources.fields import Fields
from rejoinder_stream.sources.reddit_json import parse_post
from tests.invented import PSEUDONYMS, ContextHashTagger, dump_discussions, feed
from tests.services.postgres import Postgres, find_programs

BLOCK, DAYS_A_BLOCK, RUNS = 10_000, 2, 3
IDS = {"name", "parent", "link", "branch", "thread_id", "comment"}
PAGES = {
    "Alerts": ("alerts", {}),
    "Trends": ("trends", {}),
    "Thread": ("thread", {}),
    "Best": ("best", {}),
    "Search": ("search", {}),
    "Search, no match": ("search", {"text": "nowhere", "with": "Sarcasm"}),
    "Compare": ("compare", {}),
    "Moves": ("moves", {}),
    "Back-test": ("backtest", {}),
    "Audit": ("audit", {}),
    "Health": ("health", {}),
}
SCRIPT = """
import streamlit as st
from rejoinder_dashboard import frame
from rejoinder_dashboard.views import {0} as view
st.session_state["rater"] = "ann"
st.session_state["refresh"] = frame.REFRESH_SECONDS = 3600  # or a slow page would draw twice
def page():
    frame.stale_banner()
    view.page(*[only] * ("{0}" == "alerts"))
st.navigation([only := st.Page(page)]).run()
"""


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
    spent, transaction = [], Database.transaction

    @contextmanager
    def timed(database):
        start = time.perf_counter()
        with transaction(database) as connection:
            yield connection
        spent.append(time.perf_counter() - start)

    os.environ["REJOINDER_DB"] = db
    st.cache_resource.clear()
    Database.transaction, found = timed, {}
    for name, (view, parameters) in PAGES.items():
        runs = []
        for _ in range(1 + RUNS):  # the first warms the caches
            app = AppTest.from_string(SCRIPT.format(view), default_timeout=300)
            app.query_params.update(parameters)
            spent.clear()
            assert not app.run().exception, app.exception
            runs.append(1000 * sum(spent))
        found[name] = statistics.median(runs[1:])
    Database.transaction = transaction
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Postgres(find_programs()) as postgres:
        for kind in sys.argv[1:] or (
            "sqlite-history",
            "sqlite-traffic",
            "postgresql-history",
            "postgresql-traffic",
        ):
            db = f"{folder}/{kind}.db" if kind.startswith("sqlite") else postgres.new_database()
            days_apart = DAYS_A_BLOCK if kind.endswith("history") else 0
            first_block(db)
            copy_blocks(db, range(1, 10), days_apart)
            small = milliseconds_by_page(db)
            copy_blocks(db, range(10, 100), days_apart)
            print(f"\n{kind}: ms at 100,000, at 1,000,000, and their ratio")
            for page, large in milliseconds_by_page(db).items():
                print(
                    f"  {page:18}{small[page]:6.0f}{large:6.0f}{large / small[page]:6.1f}",
                    flush=True,
                )
