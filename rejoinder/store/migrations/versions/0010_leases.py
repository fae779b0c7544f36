"""Leases on due posts, posts that are set aside, and which release shipped a model."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_SHIPPED = {"667e0582c48f": "0.1.0", "2079fb2699c5": "0.2.0", "be584a78cdc1": "0.3.0"}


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

    op.add_column("model_versions", sa.Column("shipped_with", sa.Text))
    for version, release in _SHIPPED.items():
        op.execute(
            f"UPDATE model_versions SET shipped_with = '{release}' WHERE version = '{version}'"
        )
