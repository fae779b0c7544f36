"""Each community's site, and a mark on posts whose time of retrieval is only their file's."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column(
        "posts", sa.Column("may_be_older", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.add_column("communities", sa.Column("site", sa.Text))
    # Where a table already shares a subreddit's name, the subreddit keeps it.
    its_site = "SELECT site FROM posts WHERE posts.subreddit = communities.subreddit"
    op.execute(f"""
        UPDATE communities
        SET site = coalesce(({its_site} AND site = 'reddit.com' LIMIT 1), ({its_site} LIMIT 1))
        WHERE NOT is_site_guessed""")
