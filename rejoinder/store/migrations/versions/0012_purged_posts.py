"""Which posts lost their text to a purge. Those of earlier purges cannot be told from deletions."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("posts", sa.Column("is_purged", sa.Boolean, server_default=sa.false()))
    # Null stands for "unknown". Only the posts whose text is already gone are rewritten.
    op.execute("UPDATE posts SET is_purged = NULL WHERE body IS NULL")
