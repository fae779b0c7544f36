"""Each comment's stance, premise and RST tree."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for name in ("stance", "premise"):
        op.add_column("taggings", sa.Column(name, sa.Text))
    op.create_table(
        "trees",
        sa.Column("name", sa.Text, sa.ForeignKey("posts.name"), primary_key=True),
        sa.Column(
            "model_version", sa.Text, sa.ForeignKey("model_versions.version"), primary_key=True
        ),
        sa.Column("rhetoric", sa.Text, nullable=False),
    )

    # Replaced in place where that is possible, so that grants and users' own views stay.
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    if is_sqlite:
        op.execute("DROP VIEW tagged_comments")
    op.execute(f"""
        CREATE {"" if is_sqlite else "OR REPLACE"} VIEW tagged_comments AS
        SELECT substr(name, 4) AS comment_id,
               CASE WHEN substr(parent, 1, 3) = 't1_' THEN substr(parent, 4) END AS parent_id,
               thread_id, subreddit, author, created_at, depth, body, words, context_complete,
               responsiveness, CAST(NULL AS DOUBLE PRECISION) AS risk,
               stance, premise, model_version
        FROM taggings JOIN posts USING (name)
        WHERE model_version = (SELECT version FROM model_versions WHERE is_active)""")
