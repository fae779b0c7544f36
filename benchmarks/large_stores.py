"""Large stores at little cost: invented comments go through the pipeline once, and SQL copies them.

Each spread puts the copies elsewhere:

    history      further back in time, at the same rate
    traffic      in more threads, within the same hours
    threads      in the same threads, within the same hours
    communities  in more communities
"""

from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import timedelta

import sqlalchemy as sa

from rejoinder.store import schema
from rejoinder.store.database import Database
from rejoinder.store.engines import Access
from rejoinder_stream.sources.fields import Fields
from rejoinder_stream.sources.reddit_json import parse_post
from tests.invented import PSEUDONYMS, ContextHashTagger, dump_discussions, feed

SPREADS = ("history", "traffic", "threads", "communities")
BLOCK, DAYS_A_BLOCK = 10_000, 2

_NAMES = {"name", "parent", "link", "branch", "comment"}
_INDEXES = {
    "sqlite": "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL",
    "postgresql": "SELECT indexname, indexdef FROM pg_indexes WHERE schemaname = 'public' "
    "AND indexname NOT IN (SELECT conname FROM pg_constraint)",
}


class _Tagger(ContextHashTagger):
    """Flags about as many comments as the shipped model does on everyday threads."""

    def __init__(self):
        super().__init__()
        self.card = replace(self.card, alert_threshold=0.996)

    def judge(self, turn, context):
        tagging = super().judge(turn, context)
        score = tagging.probabilities[0]
        return replace(tagging, abuse_score=score, abuse="attack" if score > 0.997 else None)


def first_block(db):
    """Fills a store with BLOCK comments in three communities."""
    records = dump_discussions(BLOCK, threads=240, seconds_apart=DAYS_A_BLOCK * 86_400 // BLOCK)
    posts = [parse_post(Fields(record), PSEUDONYMS) for record in records]
    posts = [replace(post, subreddit=f"town{int(post.thread_id[1:]) % 3}") for post in posts]
    feed(db, *(posts[at : at + 1000] for at in range(0, len(posts), 1000)), tagger=_Tagger())


def grow(db, comments, spread):
    """Copies a store's first block until it has so many comments."""
    with closing(Database(db, Access())) as database, database.transaction() as connection:
        totals, hours = schema.subreddit_totals, schema.thread_hours
        had = int(connection.scalar(sa.select(sa.func.sum(totals.c.comments)))) // BLOCK
        if not (numbers := range(had, comments // BLOCK)):
            return
        copied = [schema.posts, schema.taggings, schema.trees, schema.alerts]
        if spread == "communities":
            copied += [hours, totals, schema.communities]
        else:
            _scale(connection, totals, ["comments"], numbers)
            if spread == "threads":
                _scale(connection, hours, schema.ROLLUP_COUNTS, numbers)
            else:
                copied.append(hours)
        with _without_indexes(connection):
            for table in copied:
                _copy(connection, table, numbers, spread)
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("ANALYZE")  # as autovacuum would have


def _scale(connection, table, columns, numbers):
    scaled = {name: table.c[name] // numbers.start * numbers.stop for name in columns}
    connection.execute(table.update().values(scaled))


@contextmanager
def _without_indexes(connection):
    indexes = connection.exec_driver_sql(_INDEXES[connection.dialect.name]).all()
    for name, _ in indexes:
        connection.exec_driver_sql(f"DROP INDEX {name}")
    yield
    for _, definition in indexes:
        connection.exec_driver_sql(definition)


def _copy(connection, table, numbers, spread):
    """A copy's ids start with its number and an x, which no original id holds."""
    key = next(name for name in ("name", "thread_id", "subreddit") if name in table.c)
    key = "branch" if table is schema.alerts else key
    originals = f"SELECT * FROM {table.name} WHERE {key} = replace({key}, 'x', '')"
    if spread == "threads" and table is schema.posts:
        originals += " AND parent IS NOT NULL"
    connection.exec_driver_sql(f"CREATE TEMP TABLE block AS {originals}")
    block = sa.table("block", *(sa.column(column.name, column.type) for column in table.c))
    renamed = {"threads": (), "communities": ("thread_id", "subreddit", "key")}

    def copy_of(column, number):
        mark, days = f"{number:03}x", number * DAYS_A_BLOCK
        if column.name in _NAMES:
            copy = sa.func.replace(column, "t1_", f"t1_{mark}")
            return copy if spread == "threads" else sa.func.replace(copy, "t3_", f"t3_{mark}")
        if column.name in renamed.get(spread, ("thread_id",)):
            return mark + column
        if spread == "history" and isinstance(column.type, schema.UtcTime):
            if connection.dialect.name == "sqlite":
                return sa.func.datetime(column, f"-{days} days")
            return column.op("-")(sa.literal(timedelta(days=days)))
        return column

    for number in numbers:
        rows = sa.select(*(copy_of(column, number) for column in block.c))
        connection.execute(table.insert().from_select(table.c.keys(), rows))
    connection.exec_driver_sql("DROP TABLE block")
