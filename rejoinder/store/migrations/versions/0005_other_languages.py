"""Comments in a language that the model does not know, and no samples of text in statistics."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("posts", sa.Column("unknown_language", sa.Text))
    op.execute("""
        CREATE INDEX posts_in_other_languages ON posts (subreddit, created_at)
        WHERE unknown_language IS NOT NULL""")
    op.execute("""
        CREATE VIEW other_languages AS
        SELECT substr(name, 4) AS comment_id, thread_id, subreddit, created_at,
               unknown_language AS language
        FROM posts WHERE unknown_language IS NOT NULL""")
    if op.get_bind().dialect.name == "postgresql":
        _keep_text_out_of_statistics()


def _keep_text_out_of_statistics() -> None:
    """ANALYZE copies some values of each column into pg_statistic, where no deletion reaches."""
    connection = op.get_bind()
    if connection.scalar(sa.text("SELECT current_setting('is_superuser') = 'on'")):
        op.execute("""
            DELETE FROM pg_statistic USING pg_attribute
            WHERE (starelid, staattnum) = (attrelid, attnum)
              AND attrelid = CAST('posts' AS regclass)
              AND attname IN ('author', 'title', 'body')""")
    elif connection.scalar(sa.text("SELECT count(*) FROM pg_stats WHERE tablename = 'posts'")):
        return  # these could never be replaced; as it is, each purge replaces them
    for column in ("author", "title", "body"):
        op.execute(f"ALTER TABLE posts ALTER COLUMN {column} SET STATISTICS 0")
