"""Each post's site, own id and link, one spelling for a community, and times that are unknown."""

import re
from collections import defaultdict
from pathlib import PureWindowsPath
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_DEMO = {"DemoAllotment", "DemoDerbyDay", "DemoTownHall"}
_READ_FILE = re.compile(r"(?P<path>.+) \d+ (?P<saved_at>\d+)\d{9} \[.*\]")
_TABLE = re.compile(r"\.(csv|tsv|parquet)(\.\w+)?$", re.IGNORECASE)


def upgrade() -> None:
    op.rename_table("bookmarks", "checkpoints")
    watched = set(_rows("SELECT subreddit FROM watched").scalars())
    subreddits = _give_each_one_spelling()
    _create_communities(subreddits, watched)
    _extend_posts(_not_reddits([name for name in subreddits if name.lower() not in watched]))
    _replace_views()


def _rows(sql: str, **values: object) -> sa.CursorResult[*tuple[Any, ...]]:
    return op.get_bind().execute(sa.text(sql), values)


def _give_each_one_spelling() -> list[str]:
    """Keep each subreddit's commonest spelling, and return those."""
    spellings = defaultdict(list)
    counted = "SELECT subreddit FROM posts GROUP BY 1 ORDER BY count(*) DESC, 1"
    for name in _rows(counted).scalars().all():
        spellings[name.lower()].append(name)
    for kept, *others in spellings.values():
        for other in others:
            for table in ("posts", "alerts"):
                respelled = f"UPDATE {table} SET subreddit = :kept WHERE subreddit = :other"
                _rows(respelled, kept=kept, other=other)
            _fold("thread_hours", other, kept, "+")
            _fold("subreddit_totals", other, kept, "+")
            _fold("notes", other, kept, "|| '; ' ||")
    return [kept for kept, *_ in spellings.values()]


def _fold(table: str, other: str, kept: str, plus: str) -> None:
    """Move rows to the kept spelling, adding them to any that are there."""
    inspector = sa.inspect(op.get_bind())
    keys = inspector.get_pk_constraint(table)["constrained_columns"]
    columns = [column["name"] for column in inspector.get_columns(table)]
    names = ", ".join(f'"{name}"' for name in columns)
    values = names.replace('"subreddit"', "CAST(:kept AS TEXT)")
    sums = (f'"{c}" = {table}."{c}" {plus} excluded."{c}"' for c in columns if c not in keys)
    _rows(
        f"INSERT INTO {table} ({names}) SELECT {values} FROM {table} WHERE subreddit = :other "
        f"ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {', '.join(sums)}",
        kept=kept,
        other=other,
    )
    _rows(f"DELETE FROM {table} WHERE subreddit = :other", other=other)


def _create_communities(subreddits: list[str], watched: set[str]) -> None:
    communities = op.create_table(
        "communities",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("subreddit", sa.Text, nullable=False),
        sa.Column("is_site_guessed", sa.Boolean, nullable=False, server_default=sa.false()),
    )
    rows = [
        {"key": name.lower(), "subreddit": name, "is_site_guessed": name.lower() not in watched}
        for name in subreddits
    ]
    op.bulk_insert(communities, rows)


def _not_reddits(subreddits: list[str]) -> list[str]:
    """No site was stored, so go by the files that were read. In doubt, a post stays Reddit's."""
    sources = _rows("SELECT source FROM checkpoints").scalars()
    files = list(filter(None, map(_READ_FILE.fullmatch, sources)))
    # A table's posts took its time of saving as their time of retrieval.
    saved_at = {int(file["saved_at"]) for file in files if _TABLE.search(file["path"])}
    paths = (PureWindowsPath(file["path"]) for file in files)  # it knows both separators
    corpora = {"_".join(p.parent.name.split()) for p in paths if p.name == "utterances.jsonl"}

    def is_from_another_forums_table(subreddit: str) -> bool:
        threads = _rows(
            "SELECT thread_id, max(retrieved_at) FROM posts WHERE subreddit = :name GROUP BY 1",
            name=subreddit,
        ).all()
        ids = [thread for thread, _ in threads]
        could_be_reddits = all(re.fullmatch("[0-9a-z]{4,8}", id_) for id_ in ids)
        is_from_tables = all(retrieved_at in saved_at for _, retrieved_at in threads)
        return is_from_tables and (not could_be_reddits or all(map(str.isdigit, ids)))

    return [
        name
        for name in subreddits
        if name in _DEMO | corpora or (saved_at and is_from_another_forums_table(name))
    ]


def _extend_posts(not_reddits: list[str]) -> None:
    for column in (
        sa.Column("site", sa.Text, nullable=False, server_default="reddit.com"),
        sa.Column("source_id", sa.Text, nullable=False, server_default=""),
        sa.Column("url", sa.Text),
        sa.Column("is_final", sa.Boolean, nullable=False, server_default=sa.false()),
    ):
        op.add_column("posts", column)
    # A table that numbered its comments in each thread gave ids such as THREAD.3.
    # A removed post may have been deleted or purged as well, so its removal stays final.
    op.execute("""
        UPDATE posts SET is_final = is_removed,
            source_id = CASE WHEN substr(name, 4, length(thread_id) + 1) = thread_id || '.'
                THEN substr(name, length(thread_id) + 5) ELSE substr(name, 4) END,
            url = 'https://www.reddit.com/r/' || subreddit || '/comments/' || thread_id || '/'
                || CASE WHEN parent IS NULL THEN ''
                   ELSE '_/' || substr(name, 4) || '/?context=3' END""")
    for name in not_reddits:
        moved = "UPDATE posts SET site = :site, url = NULL WHERE subreddit = :name"
        _rows(moved, site=name.lower(), name=name)


def _replace_views() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    created_at = f"nullif(created_at, '1970-01-01 00:00:00{'' if is_sqlite else '+00'}')"
    views = {
        "tagged_comments": f"""
            SELECT substr(name, 4) AS comment_id,
                   CASE WHEN substr(parent, 1, 3) = 't1_' THEN substr(parent, 4) END AS parent_id,
                   thread_id, subreddit, author, {created_at} AS created_at, depth, body, words,
                   context_complete, responsiveness, risk, stance, premise, model_version,
                   substr(branch, 4) AS branch_id, is_removed, carried_from,
                   relevance, novelty, substance, abuse, abuse_score, site, source_id, url
            FROM taggings JOIN posts USING (name)
            WHERE model_version = (SELECT version FROM model_versions WHERE is_active)""",
        "other_languages": f"""
            SELECT substr(name, 4) AS comment_id, thread_id, subreddit, {created_at} AS created_at,
                   unknown_language AS language
            FROM posts WHERE unknown_language IS NOT NULL""",
    }
    # Replaced in place where that is possible, so that grants and users' own views stay.
    for name, query in views.items():
        if is_sqlite:
            op.execute(f"DROP VIEW {name}")
        op.execute(f"CREATE {'' if is_sqlite else 'OR REPLACE'} VIEW {name} AS {query}")
    # A filter on the views' time cannot use an index on the column.
    op.execute(f"CREATE INDEX posts_by_known_time ON posts ({created_at})")
    op.execute(f"CREATE INDEX posts_by_subreddit_and_known_time ON posts (subreddit, {created_at})")
