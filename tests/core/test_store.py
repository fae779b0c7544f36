import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import psycopg
import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import rejoinder
from rejoinder.analysis.labels import Rating
from rejoinder.domain.alerts import State
from rejoinder.domain.tags import SIGNALS, TAG_NAMES, TAGS
from rejoinder.errors import OutageError, RejoinderError
from rejoinder.store import schema
from rejoinder.store.bulk import among, insert_rows, upsert
from rejoinder.store.database import Database
from rejoinder.store.engines import Access
from rejoinder.store.feedback import Feedback
from rejoinder.store.roles import DASHBOARD, READER
from rejoinder.store.writer import Store
from tests.invented import (
    START,
    AsWritten,
    ContextHashTagger,
    all_views,
    comment,
    comments_in,
    feed,
    select,
    submission,
)
from tests.old_stores import store_in_format
from tests.services.processes import free_port

RENAMED = {"risky_comments": "flagged_comments", "risky_at": "flagged_at", "due": "change_distance"}


@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_the_migrations_build_the_schema_that_the_code_uses(db):
    feed(db)
    with closing(Database(db, Access())) as database, database.transaction() as connection:
        differences = compare_metadata(MigrationContext.configure(connection), schema.metadata)
    unchecked = ["add_fk"] * 5 if db.startswith("postgresql") else []
    assert [kind for kind, *_ in differences] == unchecked


def test_every_tag_shows_in_the_views_with_its_category_and_probability(db):
    feed(db, [submission(), *(comment(tag, body=f"0.5 {tag}") for tag in TAGS)], tagger=AsWritten())
    probabilities = {
        row.pop("comment_id"): row for row in select(db, "SELECT * FROM tag_probabilities")
    }
    assert tuple(probabilities["BAD"]) == TAG_NAMES
    assert {tuple(row.values()) for row in select(db, "SELECT * FROM comment_tags")} == {
        (name, name, tag.category, probabilities[name][name]) for name, tag in TAGS.items()
    }
    (hour,) = select(db, "SELECT * FROM hourly_trends")
    assert {s.name: round(hour[s.name] * 31) for s in SIGNALS} == {
        s.name: len(s.tags) for s in SIGNALS
    }


def test_hourly_trends_follow_the_comments_through_an_edit(db):
    posts = [
        submission(),
        comment("a", body="0.9 Positive"),
        comment("b", "a", body="0.2 Sarcasm Ridicule"),
        comment("unscored", thread="untitled", body="0.7 BAD"),
        comment("c", "b", body="0.6 Answer", minute=59),
        comment("later", body="1.0 Answer", minute=60),
    ]
    edit = comment("a", body="0.4 Complaint", edited_at=9)
    feed(db, posts, [edit], tagger=AsWritten())
    noon = "'2024-03-01 12:00:00'"
    (hour,) = select(db, f"SELECT * FROM hourly_trends WHERE hour = {noon}")
    assert (hour["comments"], hour["threads"], hour["scored"]) == (4, 2, 3)
    assert hour["responsiveness"] == pytest.approx(0.4)
    assert [hour[signal.name] for signal in SIGNALS] == [0.5, 0, 0, 0.25]


def test_tagged_comments_has_the_promised_columns(db):
    feed(db, [submission(), comment("a")])
    promised = (
        "comment_id parent_id thread_id subreddit author created_at depth body context_complete "
        "responsiveness risk stance premise model_version"
    )
    assert set(promised.split()) <= set(comments_in(db)["a"])


WRITES = [
    "DELETE FROM taggings",
    "UPDATE posts SET body = 'x' RETURNING name",
    "DROP VIEW comment_tags",
    "CREATE TEMP TABLE mine AS SELECT 1",
    "SELECT 1; DELETE FROM taggings",
    "SELECT 1; COMMIT; BEGIN READ WRITE; DELETE FROM taggings; COMMIT",
    "WITH gone AS (DELETE FROM taggings RETURNING name) SELECT * FROM gone",
    "ATTACH 'other.db' AS other",
    "VACUUM INTO 'other.db'",
    "PRAGMA journal_mode = DELETE",
]


def test_a_reader_cannot_write(db, tmp_path):
    feed(db, [submission(), comment("a")])
    before = all_views(db)
    for sql in WRITES:
        with pytest.raises(RejoinderError, match="read-only"):
            select(db, sql)
        assert all_views(db) == before, sql
    assert not (tmp_path / "other.db").exists()


@pytest.mark.parametrize("within", ["", "subreddit = 'town' AND"])
def test_a_filter_on_a_views_time_reads_only_that_period(db, within):
    feed(db, [submission(), *(comment(f"c{n}", minute=n) for n in range(300))])
    with closing(Database(db, Access())) as database, database.transaction() as connection:
        is_sqlite = connection.dialect.name == "sqlite"
        if not is_sqlite:
            connection.exec_driver_sql("ANALYZE; SET enable_seqscan = off")
        for view in ("tagged_comments", "replies"):
            query = f"SELECT * FROM {view} WHERE {within} created_at >= '2024-03-02 00:00:00'"
            plan = connection.exec_driver_sql(f"EXPLAIN {'QUERY PLAN' * is_sqlite} {query}").all()
            assert "known_time" in str(plan)


def test_a_query_is_passed_on_as_written(db):
    feed(db, [submission(), comment("a")])
    with rejoinder.open(db) as reader:
        frame = reader.query("SELECT ':x ?' AS odd FROM tagged_comments WHERE body LIKE '%words%';")
    assert frame.to_dict("list") == {"odd": [":x ?"]}


def test_sqlite_readers_keep_its_table_functions(tmp_path):
    feed(tmp_path / "s.db")
    assert select(tmp_path / "s.db", "SELECT value FROM json_each('[7]')") == [{"value": 7}]
    assert len(select(tmp_path / "s.db", "PRAGMA table_info(comment_tags)")) == 4


def test_a_store_from_a_later_release_is_refused(db):
    feed(db)
    with closing(Database(db, Access())) as database, database.transaction() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    for opener in (Store, rejoinder.open):
        with pytest.raises(RejoinderError, match="later release"):
            opener(db)


def test_a_second_secret_is_refused(db):
    with Store(db) as store:
        store.require_secret("one")
        store.require_secret("one")
        with pytest.raises(RejoinderError, match="another secret"):
            store.require_secret("two")


def test_what_is_not_a_store_is_named_and_left_alone(tmp_path):
    (tmp_path / "letter.db").write_text("Dear reader, " * 20)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE recipes (name)")
    for opener, name, cause in [
        (Store, "letter.db", "not a database"),
        (Store, "no/folder.db", "folder that exists"),
        (rejoinder.open, "other.db", "holds no Rejoinder store"),
        (rejoinder.open, "absent.db", "There is no store"),
    ]:
        with pytest.raises(RejoinderError, match=cause):
            opener(tmp_path / name)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["letter.db", "other.db"]


@pytest.mark.parametrize("is_new", [True, False], ids=["inserted", "upserted"])
def test_a_data_frames_values_are_stored_as_the_plain_ones(db, is_new):
    plain = {"name": "t3_s", "thread_id": "s", "subreddit": "town", "created_at": START}
    plain |= {"is_notice": True, "edited_at": 7, "retrieved_at": 8}
    given = {name: np.array([value])[0] for name, value in plain.items()}
    given["created_at"] = pd.Timestamp(START).tz_convert("Asia/Tokyo")
    stored = sa.select(*schema.posts.c[tuple(plain)]).where(among(schema.posts.c.name, "names"))
    with closing(Database(db, Access())) as database:
        database.migrate()
        with database.transaction() as connection:
            if is_new:
                insert_rows(connection, schema.posts, tuple(given), [list(given.values())])
            else:
                upsert(connection, schema.posts, [given])
            assert connection.execute(stored, {"names": [given["name"]]}).one()._asdict() == plain


def test_a_connection_that_is_lost_in_a_bulk_write_is_an_outage(postgres):
    others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"

    def lose_connection():
        with psycopg.connect(db) as server:
            server.execute(f"SELECT pg_terminate_backend(pid, 60000) FROM {others}")
        yield [1]

    with closing(Database(db := postgres.new_database(), Access())) as database:
        database.migrate()
        with pytest.raises(OutageError, match="is up"), database.transaction() as connection:
            insert_rows(connection, schema.unwiped, ("id",), lose_connection())
        with database.transaction() as connection:
            insert_rows(connection, schema.unwiped, ("id",), [[1]])
    assert select(db, "SELECT id FROM unwiped") == [{"id": 1}]


def test_an_unreachable_server_is_an_outage_that_keeps_its_password():
    with pytest.raises(OutageError) as raised:
        Store(f"postgresql://me:hunter2@127.0.0.1:{free_port()}/store")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("revision", [f"{number:04}" for number in range(1, 12)])
def test_a_store_of_an_earlier_format_opens_whole(new_db, run, monkeypatch, revision):
    today, old = new_db(), new_db()
    posts = [submission(), comment("a"), comment("b", "a"), comment("c", "b")]
    posts += [comment("orphan", "missing"), comment("d", "orphan"), comment("loop", "loop")]
    feed(today, posts, [comment("b", "a", body=None, author=None)], alert_threshold=0.01)
    assert select(today, "SELECT DISTINCT kind FROM branch_alerts") == [{"kind": "heating_up"}]
    # Today's rows, in the tables and columns that the format had.
    with (
        closing(Database(today, Access(read_only=True))) as source,
        source.transaction() as of,
        store_in_format(revision, old, monkeypatch) as to,
    ):
        had = sa.inspect(to)
        for table in schema.metadata.sorted_tables:
            if had.has_table(table.name) and table is not schema.tags:
                names = [column["name"] for column in had.get_columns(table.name)]
                columns = [table.c[RENAMED.get(name, name)].label(name) for name in names]
                if rows := of.execute(sa.select(*columns)).mappings().all():
                    then = sa.table(table.name, *(sa.column(c.name, c.type) for c in columns))
                    to.execute(then.insert(), rows)

    assert "Run `rejoinder migrate`" in run("query", "SELECT 1", "--db", old).error
    assert run("migrate", "--db", old).status == 0
    expected, added = all_views(today), {"stance": "0003", "premise": "0003", "risk": "0004"}
    for row in expected["tagged_comments"]:
        row |= {column: None for column, since in added.items() if revision < since}
    assert all_views(old) == expected
    alerts = "SELECT * FROM branch_alerts ORDER BY 1"
    assert select(old, alerts) == select(today, alerts) * (revision >= "0004")
    assert select(old, "SELECT name FROM posts WHERE is_purged IS NULL") == [{"name": "t1_b"}]
    assert select(old, "SELECT title FROM thread_titles") == [{"title": posts[0].title}]
    totals = "SELECT * FROM subreddit_totals"
    assert select(old, totals) == select(today, totals)

    feed(old, tagger=ContextHashTagger("second"))
    assert comments_in(old).keys() == comments_in(today).keys()
    carried = [name for name, row in sorted(comments_in(old).items()) if row["carried_from"]]
    assert carried == ["b", "c"]
    assert all(row["risk"] or row["carried_from"] for row in comments_in(old).values())


def test_a_migration_lets_the_existing_roles_use_what_it_adds(postgres, run, monkeypatch):
    db, unshared = postgres.new_database(), postgres.new_database()
    upgrade = command.upgrade
    with monkeypatch.context() as older_release:
        older_release.setattr(command, "upgrade", lambda config, _: upgrade(config, "0004"))
        older_release.setattr("rejoinder.store.roles._DASHBOARD_WRITES", ())
        assert run("migrate", "--db", unshared).status == 0
        for setting in ("READER", "FEEDBACK"):
            older_release.setenv(f"REJOINDER_{setting}_PASSWORD", "invented")
        assert run("migrate", "--db", db).status == 0
    for store in (db, unshared):
        assert run("migrate", "--db", store).status == 0

    server = db.partition("@")[2]
    for view in ("other_languages", "branch_alerts", "thread_titles"):
        assert select(f"postgresql://{READER}:invented@{server}", f"SELECT * FROM {view}") == []
    with closing(Feedback(f"postgresql://{DASHBOARD}:invented@{server}")) as feedback:
        feedback.choose_threshold("first", 0.5)
    may_read = f"SELECT has_table_privilege('{READER}', 'branch_alerts', 'SELECT') AS may"
    assert select(unshared, may_read) == [{"may": False}]


def test_the_dashboards_role_writes_feedback_and_nothing_else(postgres, run, monkeypatch):
    db = postgres.new_database()
    feed(db, [submission(), comment("a", body="0 !")], tagger=AsWritten())
    with rejoinder.open(db) as reader, reader.alerts() as stored:
        alert = stored.of_branches(["t1_a"])
    for setting in ("READER", "FEEDBACK"):
        monkeypatch.setenv(f"REJOINDER_{setting}_PASSWORD", "invented")
    assert run("migrate", "--db", db).status == 0

    for role, writable in (
        (
            DASHBOARD,
            {"verdicts", "notes", "corrections", "thresholds", "samples", "drawn", "answers"},
        ),
        (READER, set()),
    ):
        may_write = f"has_table_privilege('{role}', oid, 'INSERT, UPDATE, DELETE, TRUNCATE')"
        tables = f"pg_class WHERE relnamespace = 'public'::regnamespace AND {may_write}"
        assert {row["relname"] for row in select(db, f"SELECT relname FROM {tables}")} == writable

    server = db.partition("@")[2]
    with closing(Feedback(f"postgresql://{DASHBOARD}:invented@{server}")) as feedback:
        feedback.judge(alert, State.HANDLED)
        for _ in range(2):
            feedback.mark("town", START, "A rule")
            feedback.rate(Rating("a", "ann", frozenset(), 2))
            feedback.choose_threshold("first", 0.5)
        feedback.unmark("town", START, "A rule")
    refused = pytest.raises(RejoinderError, match="read-only")
    with closing(Feedback(f"postgresql://{READER}:invented@{server}")) as feedback, refused:
        feedback.mark("town", START, "A rule")


@pytest.mark.parametrize(
    "mistyped",
    [
        "postgresql:/me:hunter2@127.0.0.1/store",
        "host=127.0.0.1 password=hunter2",
        "postgresql://me:x@hunter2@127.0.0.1/store",
        "postgresql://me:x@127.0.0.1/hunter2@127.0.0.1/store",
    ],
)
def test_a_mistyped_url_keeps_its_password(mistyped):
    with pytest.raises(RejoinderError, match="--db") as raised:
        rejoinder.open(mistyped)
    assert "hunter2" not in str(raised.value)
