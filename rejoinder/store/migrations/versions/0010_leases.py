"""Leases on due posts, posts that are set aside, and which release shipped a model."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    for column in (
        sa.Column("is_due", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("leased_until", sa.DateTime(timezone=True)),
        sa.Column("attempts", sa.Integer, nullable=False, server_default="0"),
        sa.Column("failure", sa.Text),
    ):
        op.add_column("posts", column)
    # A million stood for "due, though no text has changed".
    op.execute("UPDATE posts SET is_due = true, due = nullif(due, 1000000) WHERE due IS NOT NULL")
    op.drop_index("posts_due")
    op.execute("ALTER TABLE posts RENAME COLUMN due TO change_distance")
    op.execute("CREATE INDEX posts_due ON posts (waiting_since, thread_id) WHERE is_due")
    op.execute("CREATE INDEX posts_set_aside ON posts (failure) WHERE failure IS NOT NULL")

    # Where a model came from was not stored. Taking each for a shipped one lets the upgrade go on.
    op.add_column("model_versions", sa.Column("shipped_with", sa.Text))
    op.execute("UPDATE model_versions SET shipped_with = '0.3.0'")
