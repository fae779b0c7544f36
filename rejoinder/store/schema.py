"""The tables as they are today. The migrations build them, and the public views."""

from datetime import UTC, datetime

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from rejoinder.domain.abuse import ABUSE_KINDS
from rejoinder.domain.post import REDDIT
from rejoinder.domain.scores import LENGTH_BANDS, Factors
from rejoinder.domain.tags import SIGNALS, TAG_NAMES


class UtcTime(sa.TypeDecorator[datetime]):
    """In SQLite, spelled as its own date functions spell it, so that comparisons hold."""

    impl = sa.DateTime(timezone=True).with_variant(
        sqlite.DATETIME(truncate_microseconds=True),  # type: ignore[no-untyped-call]
        "sqlite",
    )
    cache_ok = True

    def process_bind_param(self, value: datetime | None, _: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, _: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))

    @staticmethod
    def spell(value: datetime) -> str:
        return value.astimezone(UTC).isoformat(" ")[:19]


metadata = sa.MetaData()

_IS_SET_ASIDE = sa.text("failure IS NOT NULL")
_IS_FOREIGN = sa.text("unknown_language IS NOT NULL")
# The views' `created_at`, in PostgreSQL's spelling.
_KNOWN_TIME = sa.text("nullif(created_at, '1970-01-01 00:00:00+00')")
# As the indexes spell them, or SQLite would not use those.
IS_DUE = sa.text("is_due")
IS_REMOVED = sa.text("is_removed")

posts = sa.Table(
    "posts",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("parent", sa.Text),
    sa.Column("thread_id", sa.Text, nullable=False),
    sa.Column("subreddit", sa.Text, nullable=False),
    sa.Column("created_at", UtcTime, nullable=False),
    sa.Column("author", sa.Text),
    sa.Column("title", sa.Text),
    sa.Column("body", sa.Text),
    sa.Column("is_notice", sa.Boolean, nullable=False),
    sa.Column("edited_at", sa.BigInteger, nullable=False),
    sa.Column("retrieved_at", sa.BigInteger, nullable=False),
    # The parent, except where following it would lead in a circle or into another thread.
    sa.Column("link", sa.Text),
    # 0 at top level; null while an ancestor is missing.
    sa.Column("depth", sa.Integer),
    # Whether the pipeline has work to do on it: its tags, its stance, or only its place.
    sa.Column("is_due", sa.Boolean, nullable=False, server_default=sa.false()),
    # How many levels up the nearest unprocessed change of text or tags is. 0 is this post.
    sa.Column("change_distance", sa.Integer),
    # Until when a process has claimed it, and how many claims on it have ended in no commit.
    sa.Column("leased_until", UtcTime),
    sa.Column("attempts", sa.Integer, nullable=False, server_default="0"),
    # Why it is set aside: the model fails on it, so it is passed over as if it had no text.
    sa.Column("failure", sa.Text),
    # Set while a due post waits for its parent to arrive or to be tagged.
    sa.Column("waiting_since", UtcTime),
    # The top-level comment above it, or else the missing comment at which its branch breaks off.
    sa.Column("branch", sa.Text),
    sa.Column("is_removed", sa.Boolean, nullable=False, server_default=sa.false()),
    # Set where the tagging model does not know the comment's language, and so gave no result.
    sa.Column("unknown_language", sa.Text),
    sa.Column("site", sa.Text, nullable=False, server_default=REDDIT),
    sa.Column("source_id", sa.Text, nullable=False, server_default=""),
    sa.Column("url", sa.Text),
    sa.Column("is_final", sa.Boolean, nullable=False, server_default=sa.false()),
    # For purges: `Pseudonyms.hashed`. A deleted account's text may have the plain pseudonym.
    sa.Column("former_author", sa.Text),
    # Whether a purge took its text. Null where that was gone before the store told the two apart.
    sa.Column("is_purged", sa.Boolean, server_default=sa.false()),
    sa.Column("may_be_older", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Index(
        "posts_in_other_languages",
        "subreddit",
        "created_at",
        sqlite_where=_IS_FOREIGN,
        postgresql_where=_IS_FOREIGN,
    ),
    sa.Index("posts_by_id", sa.text("substr(name, 4)")),  # users join `replies` to itself
    sa.Index("posts_by_branch", "branch"),
    sa.Index("posts_by_time", "created_at"),
    sa.Index("posts_by_known_time", _KNOWN_TIME),
    sa.Index("posts_by_subreddit_and_known_time", "subreddit", _KNOWN_TIME),
    sa.Index(
        "posts_removed",
        "subreddit",
        "created_at",
        sqlite_where=IS_REMOVED,
        postgresql_where=IS_REMOVED,
    ),
    sa.Index("posts_by_link", "link"),
    sa.Index("posts_by_thread", "thread_id"),
    sa.Index("posts_by_subreddit", "subreddit", "created_at"),
    sa.Index(
        "posts_due", "waiting_since", "thread_id", sqlite_where=IS_DUE, postgresql_where=IS_DUE
    ),
    sa.Index(
        "posts_set_aside", "failure", sqlite_where=_IS_SET_ASIDE, postgresql_where=_IS_SET_ASIDE
    ),
)

communities = sa.Table(
    "communities",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),  # in lower case
    sa.Column("subreddit", sa.Text, nullable=False),  # as posts and the rollup spell it
    # It was stored before sites were, so the migration had to guess its posts' site.
    sa.Column("is_site_guessed", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("site", sa.Text),  # the one that has this name; null where that was guessed
)

model_versions = sa.Table(
    "model_versions",
    metadata,
    sa.Column("version", sa.Text, primary_key=True),
    sa.Column("added_at", UtcTime, nullable=False),
    sa.Column("is_active", sa.Boolean, nullable=False),  # the one that the views show
    sa.Column("is_tagging", sa.Boolean, nullable=False),  # the one that posts are due for
    sa.Column("card", sa.Text),  # `ModelCard` as JSON
    sa.Column("shipped_with", sa.Text),  # a release of Rejoinder; null for a user's own model
)

tags = sa.Table(
    "tags",
    metadata,
    sa.Column("tag", sa.Text, primary_key=True),
    sa.Column("category", sa.Text, nullable=False),
    sa.Column("bit", sa.Integer, nullable=False),
)

# Of the foreign keys from here on, PostgreSQL checks only this table's `name`: each check costs it
# a query and a row lock. Writers hold the model's lock instead, and write a tree with its tagging.
taggings = sa.Table(
    "taggings",
    metadata,
    sa.Column("name", sa.Text, sa.ForeignKey("posts.name"), primary_key=True),
    sa.Column("model_version", sa.Text, sa.ForeignKey("model_versions.version"), primary_key=True),
    sa.Column("context_complete", sa.Boolean, nullable=False),
    sa.Column("words", sa.Integer, nullable=False),
    sa.Column("responsiveness", sa.Double),
    sa.Column("tag_bits", sa.Integer, nullable=False),
    *(sa.Column(name, sa.Double, nullable=False) for name in TAG_NAMES),
    sa.Column("stance", sa.Text),
    sa.Column("premise", sa.Text),
    sa.Column("risk", sa.Double),
    sa.Column("reason_bits", sa.Integer, nullable=False, server_default="0"),
    # The model that gave this result, where the text was gone before this one came.
    sa.Column("carried_from", sa.Text),
    *(sa.Column(name, sa.Double) for name in (*Factors._fields, "abuse_score")),
    sa.Column("abuse", sa.Text),
    # Users join the views on `comment_id`.
    sa.Index("taggings_by_id", sa.text("substr(name, 4)"), "model_version", unique=True),
)

trees = sa.Table(
    "trees",
    metadata,
    sa.Column("name", sa.Text, sa.ForeignKey("posts.name"), primary_key=True),
    sa.Column("model_version", sa.Text, sa.ForeignKey("model_versions.version"), primary_key=True),
    sa.Column("rhetoric", sa.Text, nullable=False),  # `tagging.Rhetoric` as JSON
)

# Scores are summed as whole numbers, so that a total does not depend on the order of its parts.
SCORE_UNITS = 10_000

ROLLUP_COUNTS = (
    "comments",
    *(f"{kind}_{band}" for kind in ("scored", "score_units") for band in range(len(LENGTH_BANDS))),
    *(signal.name for signal in SIGNALS),
    *(f"tag_{name}" for name in TAG_NAMES),
    "abuse_checked",  # the comments with an `abuse_score`: of the others, abuse is unknown
    *ABUSE_KINDS,
)

thread_hours = sa.Table(
    "thread_hours",
    metadata,
    sa.Column("model_version", sa.Text, sa.ForeignKey("model_versions.version"), primary_key=True),
    sa.Column("subreddit", sa.Text, primary_key=True),
    sa.Column("hour", UtcTime, primary_key=True),
    sa.Column("thread_id", sa.Text, primary_key=True),
    *(sa.Column(name, sa.BigInteger, nullable=False) for name in ROLLUP_COUNTS),
)

subreddit_totals = sa.Table(
    "subreddit_totals",
    metadata,
    sa.Column("model_version", sa.Text, sa.ForeignKey("model_versions.version"), primary_key=True),
    sa.Column("subreddit", sa.Text, primary_key=True),
    sa.Column("comments", sa.BigInteger, nullable=False),
    sa.Column("carried", sa.BigInteger, nullable=False),
)

rejected = sa.Table(
    "rejected",
    metadata,
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("position", sa.BigInteger, primary_key=True),
    sa.Column("cause", sa.Text, nullable=False),
)

checkpoints = sa.Table(
    "checkpoints",
    metadata,
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("position", sa.BigInteger, nullable=False),
)

# A row for each batch that a purge has erased, until no copy of it is left in the store's files.
unwiped = sa.Table(
    "unwiped", metadata, sa.Column("id", sa.Integer, sa.Identity(), primary_key=True)
)

pseudonym_secret = sa.Table(
    "pseudonym_secret", metadata, sa.Column("fingerprint", sa.Text, primary_key=True)
)

# What the ingestor is to fetch by name: a missing post at once, a collected one again later.
lookups = sa.Table(
    "lookups",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("is_missing", sa.Boolean, nullable=False),
    sa.Column("due_at", UtcTime, nullable=False),
    sa.Column("site", sa.Text, nullable=False, server_default="reddit.com"),
    sa.Column("attempts", sa.Integer, nullable=False, server_default="0"),
    sa.Index("lookups_due", "site", "is_missing", "due_at"),
)

gaps = sa.Table(
    "gaps",
    metadata,
    sa.Column("subreddit", sa.Text, primary_key=True),  # in lower case; "*" is any
    sa.Column("ended_at", UtcTime, primary_key=True),
    sa.Column("cause", sa.Text, primary_key=True),
    sa.Column("started_at", UtcTime),  # null where unknown
)

watched = sa.Table(
    "watched",
    metadata,
    sa.Column("subreddit", sa.Text, primary_key=True),  # in lower case
    sa.Column("polled_at", UtcTime),
    sa.Column("tried_at", UtcTime),
    sa.Column("problem", sa.Text),
)

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("seen_at", UtcTime, nullable=False),
    sa.Column("latency_p95", sa.Double),
    sa.Column("problem", sa.Text),
)

alerts = sa.Table(
    "alerts",
    metadata,
    sa.Column("branch", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    *(sa.Column(name, sa.Text, nullable=False) for name in ("thread_id", "subreddit", "comment")),
    sa.Column("risk", sa.Double),
    sa.Column("abuse", sa.Text),
    sa.Column("abuse_score", sa.Double),
    sa.Column("flagged_comments", sa.Integer, nullable=False),
    sa.Column("opened_at", UtcTime, nullable=False),
    sa.Column("flagged_at", UtcTime, nullable=False),
    sa.Column("news_at", UtcTime, nullable=False),
    sa.Column("model_version", sa.Text, nullable=False),
    sa.Index("alerts_by_time", "flagged_at"),
)

thresholds = sa.Table(
    "thresholds",
    metadata,
    sa.Column("model_version", sa.Text, primary_key=True),
    sa.Column("chosen", sa.Double),  # null is the model's own
    sa.Column("configured", sa.Double),  # the latest REJOINDER_ALERT_THRESHOLD that was taken
)

outbox = sa.Table(
    "outbox",
    metadata,
    sa.Column("comment", sa.Text, primary_key=True),
    sa.Column("gravity", sa.Integer, primary_key=True),  # an edit can make a comment graver
    sa.Column("branch", sa.Text, nullable=False),
    sa.Column("queued_at", UtcTime, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("due_at", UtcTime),  # null once it is sent or given up
    sa.Column("problem", sa.Text),
)

verdicts = sa.Table(
    "verdicts",
    metadata,
    sa.Column("id", sa.Integer, sa.Identity(), primary_key=True),
    *(
        sa.Column(name, sa.Text, nullable=False)
        for name in ("branch", "state", "moderator", "note")
    ),
    sa.Column("given_at", UtcTime, nullable=False),
    sa.Column("seen_until", UtcTime, nullable=False),
    sa.Column("kind", sa.Text, nullable=False, server_default="heating_up"),
    sa.Index("verdicts_by_branch", "branch"),
)

notes = sa.Table(
    "notes",
    metadata,
    sa.Column("subreddit", sa.Text, primary_key=True),
    sa.Column("at", UtcTime, primary_key=True),
    sa.Column("text", sa.Text, nullable=False),
)

corrections = sa.Table(
    "corrections",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("rater", sa.Text, primary_key=True),
    sa.Column("tag_bits", sa.Integer, nullable=False),
    sa.Column("responsiveness", sa.Integer),
)

# What each random sample was drawn from: a row for each of its communities.
samples = sa.Table(
    "samples",
    metadata,
    sa.Column("sample", sa.Integer, primary_key=True),
    sa.Column("subreddit", sa.Text, primary_key=True),
    sa.Column("since", UtcTime, nullable=False),
    sa.Column("before", UtcTime, nullable=False),
    sa.Column("comments", sa.BigInteger, nullable=False),  # in the rollup, when it was drawn
    sa.Column("chance", sa.Double, nullable=False),
)

drawn = sa.Table(
    "drawn",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("sample", sa.Integer, nullable=False),
    sa.Column("position", sa.Integer, nullable=False),
)

# A rater's judgement of one measure, from 0 to 1. `corrections` has those of all the tags.
answers = sa.Table(
    "answers",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("rater", sa.Text, primary_key=True),
    sa.Column("measure", sa.Text, primary_key=True),
    sa.Column("value", sa.Double, nullable=False),
)
