"""Risk, branches and removals; alerts and their outbox; what the dashboard may write."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    _extend_posts()
    _extend_results()
    _create_alerts()
    _create_feedback()
    _replace_view()


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _extend_posts() -> None:
    op.add_column("posts", sa.Column("branch", sa.Text))
    op.add_column(
        "posts", sa.Column("is_removed", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.execute("""
        UPDATE posts SET branch = found.branch FROM (
            WITH RECURSIVE walk (name, branch) AS (
                SELECT name, CASE WHEN substr(link, 1, 3) = 't1_' THEN link ELSE name END
                FROM posts AS top
                WHERE parent IS NOT NULL AND NOT EXISTS (
                    SELECT 1 FROM posts WHERE name = top.link AND parent IS NOT NULL)
                UNION ALL
                SELECT reply.name, walk.branch
                FROM walk JOIN posts AS reply ON reply.link = walk.name)
            SELECT * FROM walk) AS found
        WHERE found.name = posts.name""")
    op.create_index("posts_by_branch", "posts", ["branch"])
    op.create_index("posts_by_time", "posts", ["created_at"])
    op.execute("CREATE INDEX posts_removed ON posts (subreddit, created_at) WHERE is_removed")


def _extend_results() -> None:
    op.execute("CREATE UNIQUE INDEX taggings_by_id ON taggings (substr(name, 4), model_version)")
    op.add_column("model_versions", sa.Column("card", sa.Text))
    op.add_column("taggings", sa.Column("risk", sa.Double))
    op.add_column(
        "taggings", sa.Column("reason_bits", sa.Integer, nullable=False, server_default="0")
    )
    op.add_column("taggings", sa.Column("carried_from", sa.Text))
    op.create_table(
        "subreddit_totals",
        *_required(sa.Text, "model_version", "subreddit"),
        *_required(sa.BigInteger, "comments", "carried"),
        sa.PrimaryKeyConstraint("model_version", "subreddit"),
        sa.ForeignKeyConstraint(["model_version"], ["model_versions.version"]),
    )
    op.execute("""
        INSERT INTO subreddit_totals (model_version, subreddit, comments, carried)
        SELECT model_version, subreddit, sum(comments), 0 FROM thread_hours GROUP BY 1, 2""")


def _create_alerts() -> None:
    op.add_column("watched", sa.Column("tried_at", _TIME))
    op.execute("UPDATE watched SET tried_at = coalesce(polled_at, CURRENT_TIMESTAMP)")
    op.create_table(
        "alerts",
        *_required(sa.Text, "branch", "thread_id", "subreddit", "comment", "model_version"),
        *_required(sa.Double, "risk"),
        *_required(sa.Integer, "risky_comments"),
        *_required(_TIME, "opened_at", "risky_at", "news_at"),
        sa.PrimaryKeyConstraint("branch"),
    )
    op.create_index("alerts_by_time", "alerts", ["risky_at"])
    op.create_table(
        "outbox",
        *_required(sa.Text, "comment", "branch"),
        *_required(_TIME, "queued_at"),
        *_required(sa.Integer, "attempts"),
        sa.Column("due_at", _TIME),
        sa.Column("problem", sa.Text),
        sa.PrimaryKeyConstraint("comment"),
    )


def _create_feedback() -> None:
    op.create_table(
        "verdicts",
        sa.Column("id", sa.Integer, sa.Identity(), primary_key=True),
        *_required(sa.Text, "branch", "state", "moderator", "note"),
        *_required(_TIME, "given_at", "seen_until"),
    )
    op.create_index("verdicts_by_branch", "verdicts", ["branch"])
    op.create_table(
        "notes",
        *_required(sa.Text, "subreddit", "text"),
        *_required(_TIME, "at"),
        sa.PrimaryKeyConstraint("subreddit", "at"),
    )
    op.create_table(
        "corrections",
        *_required(sa.Text, "name", "rater"),
        *_required(sa.Integer, "tag_bits"),
        sa.Column("responsiveness", sa.Integer),
        sa.PrimaryKeyConstraint("name", "rater"),
    )


def _replace_view() -> None:
    # Replaced in place where that is possible, so that grants and users' own views stay.
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    if is_sqlite:
        op.execute("DROP VIEW tagged_comments")
    op.execute(f"""
        CREATE {"" if is_sqlite else "OR REPLACE"} VIEW tagged_comments AS
        SELECT substr(name, 4) AS comment_id,
               CASE WHEN substr(parent, 1, 3) = 't1_' THEN substr(parent, 4) END AS parent_id,
               thread_id, subreddit, author, created_at, depth, body, words, context_complete,
               responsiveness, risk, stance, premise, model_version,
               substr(branch, 4) AS branch_id, is_removed, carried_from
        FROM taggings JOIN posts USING (name)
        WHERE model_version = (SELECT version FROM model_versions WHERE is_active)""")
