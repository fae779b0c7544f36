"""Random samples with their labels, and the view of the whole reply graph."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "samples",
        sa.Column("sample", sa.Integer, primary_key=True),
        sa.Column("subreddit", sa.Text, primary_key=True),
        sa.Column("since", sa.DateTime(timezone=True), nullable=False),
        sa.Column("before", sa.DateTime(timezone=True), nullable=False),
        sa.Column("comments", sa.BigInteger, nullable=False),
        sa.Column("chance", sa.Double, nullable=False),
    )
    op.create_table(
        "drawn",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("sample", sa.Integer, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
    )
    op.create_table(
        "answers",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("name", "rater", "measure")),
        sa.Column("value", sa.Double, nullable=False),
    )

    op.execute("CREATE INDEX posts_by_id ON posts (substr(name, 4))")
    epoch = f"'1970-01-01 00:00:00{'' if op.get_bind().dialect.name == 'sqlite' else '+00'}'"
    is_tagged = """EXISTS (SELECT 1 FROM taggings WHERE taggings.name = own.name
        AND model_version = (SELECT version FROM model_versions WHERE is_active))"""
    op.execute(f"""
        CREATE VIEW replies AS
        SELECT substr(name, 4) AS comment_id,
               CASE WHEN substr(parent, 1, 3) = 't1_' THEN substr(parent, 4) END AS parent_id,
               thread_id, substr(branch, 4) AS branch_id, subreddit, site, source_id, author,
               (SELECT author FROM posts WHERE posts.name = own.link) AS addressee,
               nullif(created_at, {epoch}) AS created_at, depth,
               CASE WHEN body IS NULL AND is_removed THEN 'removed'
                    WHEN body IS NULL THEN 'deleted'
                    WHEN {is_tagged} THEN 'tagged'
                    WHEN unknown_language IS NOT NULL THEN 'other_language'
                    WHEN failure IS NOT NULL THEN 'set_aside'
                    WHEN is_due THEN 'due'
                    ELSE 'empty' END AS state,
               (SELECT count(*) FROM posts WHERE posts.link = own.name) AS direct_replies
        FROM posts AS own WHERE parent IS NOT NULL""")
