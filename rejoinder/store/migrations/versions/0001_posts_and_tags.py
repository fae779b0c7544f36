"""Posts, their tags, the rollup and the four views."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_CATEGORIES = {
    "promoting_discussion": "CounterArgument Clarification Personal RequestClarification "
    "Moderation AttackValidity Extension Answer ViableTransformation",
    "low_responsiveness": "Convergence NegTransformation BAD Repetition AgreeToDisagree "
    "NoReasonDisagreement",
    "tone_and_style": "Complaint Aggressive Sarcasm Ridicule Positive WQualifiers",
    "disagreement_strategies": "AgreeBut Sources Softening DoubleVoicing CriticalQuestion DirectNo "
    "Nitpicking Irrelevance RephraseAttack Alternative",
}
_TAGS = {tag: category for category, tags in _CATEGORIES.items() for tag in tags.split()}
_SIGNALS = ("hostile", "warmth", "convergence", "squabbling")
_SCORED = [f"scored_{band}" for band in range(7)]
_SCORE_UNITS = [f"score_units_{band}" for band in range(7)]
_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    _create_posts()
    _create_results()
    _create_bookkeeping()
    _create_views()


def _required(kind: sa.types.TypeEngine[object] | type, *names: str) -> list[sa.Column[object]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _create_posts() -> None:
    op.create_table(
        "posts",
        *_required(sa.Text, "name", "thread_id", "subreddit"),
        *(sa.Column(name, sa.Text) for name in ("parent", "link", "author")),
        sa.Column("created_at", _TIME, nullable=False),
        *_required(sa.Boolean, "is_notice"),
        *_required(sa.BigInteger, "edited_at", "retrieved_at"),
        *(sa.Column(name, sa.Integer) for name in ("depth", "due")),
        sa.Column("waiting_since", _TIME),
        *(sa.Column(name, sa.Text) for name in ("title", "body")),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_index("posts_by_link", "posts", ["link"])
    op.create_index("posts_by_thread", "posts", ["thread_id"])
    op.execute("CREATE INDEX posts_due ON posts (waiting_since, thread_id) WHERE due IS NOT NULL")


def _create_results() -> None:
    op.create_table(
        "model_versions",
        sa.Column("version", sa.Text, primary_key=True),
        sa.Column("added_at", _TIME, nullable=False),
        *_required(sa.Boolean, "is_active", "is_tagging"),
    )
    tags = op.create_table(
        "tags",
        *_required(sa.Text, "tag", "category"),
        *_required(sa.Integer, "bit"),
        sa.PrimaryKeyConstraint("tag"),
    )
    op.bulk_insert(
        tags, [{"tag": tag, "category": _TAGS[tag], "bit": 1 << i} for i, tag in enumerate(_TAGS)]
    )
    op.create_table(
        "taggings",
        *_required(sa.Text, "name", "model_version"),
        *_required(sa.Boolean, "context_complete"),
        *_required(sa.Integer, "words", "tag_bits"),
        sa.Column("responsiveness", sa.Double),
        *_required(sa.Double, *_TAGS),
        sa.PrimaryKeyConstraint("name", "model_version"),
        sa.ForeignKeyConstraint(["name"], ["posts.name"]),
        sa.ForeignKeyConstraint(["model_version"], ["model_versions.version"]),
    )
    op.create_table(
        "thread_hours",
        *_required(sa.Text, "model_version", "subreddit", "thread_id"),
        sa.Column("hour", _TIME, nullable=False),
        *_required(sa.BigInteger, "comments", *_SCORED, *_SCORE_UNITS, *_SIGNALS),
        *_required(sa.BigInteger, *(f"tag_{tag}" for tag in _TAGS)),
        sa.PrimaryKeyConstraint("model_version", "subreddit", "hour", "thread_id"),
        sa.ForeignKeyConstraint(["model_version"], ["model_versions.version"]),
    )


def _create_bookkeeping() -> None:
    op.create_table(
        "rejected",
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("position", sa.BigInteger, primary_key=True),
        *_required(sa.Text, "cause"),
    )
    op.create_table(
        "bookmarks",
        sa.Column("source", sa.Text, primary_key=True),
        *_required(sa.BigInteger, "position"),
    )
    op.create_table("pseudonym_secret", sa.Column("fingerprint", sa.Text, primary_key=True))


def _create_views() -> None:
    active = "model_version = (SELECT version FROM model_versions WHERE is_active)"
    op.execute(f"""
        CREATE VIEW tagged_comments AS
        SELECT substr(name, 4) AS comment_id,
               CASE WHEN substr(parent, 1, 3) = 't1_' THEN substr(parent, 4) END AS parent_id,
               thread_id, subreddit, author, created_at, depth, body, words, context_complete,
               responsiveness, CAST(NULL AS DOUBLE PRECISION) AS risk,
               CAST(NULL AS TEXT) AS stance, CAST(NULL AS TEXT) AS premise, model_version
        FROM taggings JOIN posts USING (name) WHERE {active}""")

    probability = " ".join(f"""WHEN '{tag}' THEN "{tag}\"""" for tag in _TAGS)
    op.execute(f"""
        CREATE VIEW comment_tags AS
        SELECT substr(name, 4) AS comment_id, tag, category,
               CASE tag {probability} END AS probability
        FROM taggings JOIN tags ON (tag_bits & bit) <> 0 WHERE {active}""")

    columns = ", ".join(f'"{tag}"' for tag in _TAGS)
    op.execute(f"""
        CREATE VIEW tag_probabilities AS
        SELECT substr(name, 4) AS comment_id, {columns} FROM taggings WHERE {active}""")

    def total(*names: str) -> str:
        return f"CAST(sum({' + '.join(names)}) AS BIGINT)"

    def ratio(above: str, below: str) -> str:
        return f"CAST({above} AS DOUBLE PRECISION) / nullif({below}, 0)"

    shares = ", ".join(f"{ratio(total(name), total('comments'))} AS {name}" for name in _SIGNALS)
    op.execute(f"""
        CREATE VIEW hourly_trends AS
        SELECT subreddit, hour, {total("comments")} AS comments, count(*) AS threads,
               {total(*_SCORED)} AS scored,
               {ratio(total(*_SCORE_UNITS), f"10000 * {total(*_SCORED)}")} AS responsiveness,
               {shares}, model_version
        FROM thread_hours WHERE {active} GROUP BY model_version, subreddit, hour""")
