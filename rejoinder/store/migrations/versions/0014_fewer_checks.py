"""On PostgreSQL, no foreign key names a model, and a tree's post is checked through its tagging.

Each check is a query that locks a row, and all workers would lock the model's one row.
"""

from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        for table in ("taggings", "trees", "thread_hours", "subreddit_totals"):
            op.execute(f"ALTER TABLE {table} DROP CONSTRAINT IF EXISTS {table}_model_version_fkey")
        op.execute("ALTER TABLE trees DROP CONSTRAINT IF EXISTS trees_name_fkey")
