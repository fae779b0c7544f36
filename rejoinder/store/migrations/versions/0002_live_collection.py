"""What live collection needs: lookups, gaps, and the collectors' and workers' state."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_index("posts_by_subreddit", "posts", ["subreddit", "created_at"])
    op.create_table(
        "lookups",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("is_missing", sa.Boolean, nullable=False),
        sa.Column("due_at", _TIME, nullable=False),
    )
    op.create_index("lookups_due", "lookups", ["is_missing", "due_at"])
    op.create_table(
        "gaps",
        sa.Column("subreddit", sa.Text, primary_key=True),
        sa.Column("ended_at", _TIME, primary_key=True),
        sa.Column("cause", sa.Text, primary_key=True),
        sa.Column("started_at", _TIME),
    )
    op.create_table(
        "watched",
        sa.Column("subreddit", sa.Text, primary_key=True),
        sa.Column("polled_at", _TIME),
        sa.Column("problem", sa.Text),
    )
    op.create_table(
        "workers",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("seen_at", _TIME, nullable=False),
        sa.Column("latency_p95", sa.Double),
        sa.Column("problem", sa.Text),
    )
