"""What a purge needs: the author of a deleted account's text, and the purges left unwiped."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("posts", sa.Column("former_author", sa.Text))
    if op.get_bind().dialect.name == "postgresql":
        # ANALYZE would copy some of them to where no deletion reaches.
        op.execute("ALTER TABLE posts ALTER COLUMN former_author SET STATISTICS 0")
    op.create_table("unwiped", sa.Column("id", sa.Integer, sa.Identity(), primary_key=True))
