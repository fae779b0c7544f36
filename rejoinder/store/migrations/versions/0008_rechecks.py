"""Lookups belong to a site, and go on for as long as a post that was collected live has text."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

from rejoinder.store.schema import UtcTime

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column(
        "lookups", sa.Column("site", sa.Text, nullable=False, server_default="reddit.com")
    )
    op.add_column("lookups", sa.Column("attempts", sa.Integer, nullable=False, server_default="0"))
    op.drop_index("lookups_due", "lookups")
    op.create_index("lookups_due", "lookups", ["site", "is_missing", "due_at"])

    # Nothing says which posts came live. They are in a subreddit that was followed, and were
    # retrieved after the store was first used, which those in a dump were not.
    first_used = sa.select(sa.func.min(sa.column("added_at", UtcTime)))
    since = op.get_bind().scalar(first_used.select_from(sa.table("model_versions")))
    came_live = """
        posts.retrieved_at >= :since AND posts.site = 'reddit.com'
        AND EXISTS (SELECT 1 FROM watched WHERE subreddit IN (lower(posts.subreddit), 'all'))
    """
    # The first posts are retrieved a moment before the model is noted.
    since_bound = sa.bindparam(
        "since", int(since.timestamp()) - 600 if since else 2**40, sa.BigInteger
    )
    # Workers used to book whatever came through Kafka: the demo's and other forums' ids too.
    op.execute(
        sa.text(
            f"DELETE FROM lookups WHERE NOT EXISTS (SELECT 1 FROM posts WHERE {came_live} "
            "AND posts.name = lookups.name) AND NOT (is_missing AND EXISTS "
            f"(SELECT 1 FROM posts WHERE {came_live} AND posts.link = lookups.name))"
        ).bindparams(since_bound)
    )
    op.execute(
        sa.text(
            "INSERT INTO lookups (name, is_missing, due_at) SELECT name, false, :now FROM posts "
            f"WHERE {came_live} AND (body IS NOT NULL OR title IS NOT NULL) "
            "AND NOT EXISTS (SELECT 1 FROM lookups WHERE lookups.name = posts.name)"
        ).bindparams(since_bound, sa.bindparam("now", datetime.now(UTC), UtcTime))
    )
