"""Abuse and the factors of responsiveness; two kinds of alert; the threshold in use."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_TIME = sa.DateTime(timezone=True)
_ACTIVE = "model_version = (SELECT version FROM model_versions WHERE is_active)"


def upgrade() -> None:
    _extend_results()
    _extend_alerts()
    _replace_views()


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _extend_results() -> None:
    for name in ("relevance", "novelty", "substance", "abuse_score"):
        op.add_column("taggings", sa.Column(name, sa.Double))
    op.add_column("taggings", sa.Column("abuse", sa.Text))
    for name in ("abuse_checked", "attack", "hate", "threat"):
        count = sa.Column(name, sa.BigInteger, nullable=False, server_default="0")
        op.add_column("thread_hours", count)


def _extend_alerts() -> None:
    _rebuild(
        "alerts",
        "branch, 'heating_up', thread_id, subreddit, comment, risk, NULL, NULL, risky_comments, "
        "opened_at, risky_at, news_at, model_version",
        *_required(sa.Text, "branch", "kind", "thread_id", "subreddit", "comment"),
        sa.Column("risk", sa.Double),
        sa.Column("abuse", sa.Text),
        sa.Column("abuse_score", sa.Double),
        *_required(sa.Integer, "flagged_comments"),
        *_required(_TIME, "opened_at", "flagged_at", "news_at"),
        *_required(sa.Text, "model_version"),
        sa.PrimaryKeyConstraint("branch", "kind"),
    )
    op.create_index("alerts_by_time", "alerts", ["flagged_at"])
    _rebuild(
        "outbox",
        "comment, 0, branch, queued_at, attempts, due_at, problem",
        *_required(sa.Text, "comment"),
        *_required(sa.Integer, "gravity"),
        *_required(sa.Text, "branch"),
        *_required(_TIME, "queued_at"),
        *_required(sa.Integer, "attempts"),
        sa.Column("due_at", _TIME),
        sa.Column("problem", sa.Text),
        sa.PrimaryKeyConstraint("comment", "gravity"),
    )
    kind = sa.Column("kind", sa.Text, nullable=False, server_default="heating_up")
    op.add_column("verdicts", kind)
    op.create_table(
        "thresholds",
        sa.Column("model_version", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Double) for name in ("chosen", "configured")),
    )


def _rebuild(table: str, values: str, *parts: sa.schema.SchemaItem) -> None:
    """SQLite cannot change a table's key."""
    op.execute(f"CREATE TABLE earlier_rows AS SELECT * FROM {table}")
    op.drop_table(table)
    op.create_table(table, *parts)
    op.execute(f"INSERT INTO {table} SELECT {values} FROM earlier_rows")
    op.drop_table("earlier_rows")


def _replace_views() -> None:
    _replace_view(
        "tagged_comments",
        f"""
        SELECT substr(name, 4) AS comment_id,
               CASE WHEN substr(parent, 1, 3) = 't1_' THEN substr(parent, 4) END AS parent_id,
               thread_id, subreddit, author, created_at, depth, body, words, context_complete,
               responsiveness, risk, stance, premise, model_version,
               substr(branch, 4) AS branch_id, is_removed, carried_from,
               relevance, novelty, substance, abuse, abuse_score
        FROM taggings JOIN posts USING (name) WHERE {_ACTIVE}""",
    )

    def total(*names: str) -> str:
        return f"CAST(sum({' + '.join(names)}) AS BIGINT)"

    def ratio(above: str, below: str) -> str:
        return f"CAST({above} AS DOUBLE PRECISION) / nullif({below}, 0)"

    scored, units = (
        total(*(f"{n}_{band}" for band in range(7))) for n in ("scored", "score_units")
    )
    signals = ("hostile", "warmth", "convergence", "squabbling")
    shares = ", ".join(f"{ratio(total(name), total('comments'))} AS {name}" for name in signals)
    _replace_view(
        "hourly_trends",
        f"""
        SELECT subreddit, hour, {total("comments")} AS comments, count(*) AS threads,
               {scored} AS scored, {ratio(units, f"10000 * {scored}")} AS responsiveness,
               {shares}, model_version, {total("abuse_checked")} AS abuse_checked,
               {ratio(total("attack", "hate", "threat"), total("abuse_checked"))} AS abuse
        FROM thread_hours WHERE {_ACTIVE} GROUP BY model_version, subreddit, hour""",
    )
    op.execute("""
        CREATE VIEW branch_alerts AS
        SELECT substr(branch, 4) AS branch_id, kind, thread_id, subreddit,
               substr(comment, 4) AS comment_id, risk, abuse, abuse_score, flagged_comments,
               opened_at, flagged_at,
               (SELECT state FROM verdicts WHERE branch = alerts.branch AND kind = alerts.kind
                ORDER BY id DESC LIMIT 1) AS marked,
               model_version
        FROM alerts""")


def _replace_view(name: str, query: str) -> None:
    # Replaced in place where that is possible, so that grants and users' own views stay.
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    if is_sqlite:
        op.execute(f"DROP VIEW {name}")
    op.execute(f"CREATE {'' if is_sqlite else 'OR REPLACE'} VIEW {name} AS {query}")
