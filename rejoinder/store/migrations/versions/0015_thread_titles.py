"""The view of threads' titles."""

from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    # The id is spelled as in the index posts_by_id, which a join then uses.
    op.execute("""
        CREATE VIEW thread_titles AS
        SELECT substr(name, 4) AS thread_id, title, url
        FROM posts WHERE parent IS NULL AND title IS NOT NULL""")
