from datetime import UTC, datetime

import psycopg

import rejoinder
from rejoinder.store.writer import Store
from rejoinder_stream.pipeline.pipeline import Pipeline
from tests.invented import (
    PSEUDONYMS,
    ContextHashTagger,
    all_views,
    comment,
    comments_in,
    feed,
    select,
    submission,
)

NOW = datetime.now(UTC).replace(microsecond=0)
POSTS = [
    submission(),
    comment("old", body="A regrettable remark. " * 300),
    comment("anns", "old", author=PSEUDONYMS.of("Ann"), created_at=NOW),
    comment("other", thread="t", created_at=NOW),
    comment("kept", created_at=NOW),
]


def with_text(db):
    return {name for name, row in comments_in(db).items() if row["body"] or row["author"]}


def test_text_goes_for_good_by_author_thread_or_age_and_the_trends_stay(db, run):
    feed(db, POSTS)
    before = all_views(db)["hourly_trends"]
    assert "would erase 2 posts" in run("purge", "--db", db, "--older-than", 30, "--dry-run").out
    assert "0 posts" in run("purge", "--db", db, "--author", "ann", "--thread", "t").out
    for options, left in [
        (["--author", "/u/ann/"], {"old", "other", "kept"}),
        (["--thread", "https://www.reddit.com/r/town/comments/t/a_title/"], {"old", "kept"}),
        (["--older-than", 30], {"kept"}),
    ]:
        assert run("purge", "--db", db, *options).status == 0
        assert with_text(db) == left

    feed(db, POSTS)
    assert (with_text(db), all_views(db)["hourly_trends"]) == ({"kept"}, before)
    assert select(db, "SELECT count(title) AS n FROM posts") == [{"n": 0}]
    feed(db, tagger=ContextHashTagger("second"))
    assert [h["comments"] for h in all_views(db)["hourly_trends"]] == [
        h["comments"] for h in before
    ]


def test_the_text_is_in_no_file_even_while_the_store_is_open(run, tmp_path):
    with Store("rejoinder.db"):
        feed("rejoinder.db", POSTS)
        assert any(b"regrettable" in file.read_bytes() for file in tmp_path.iterdir())
        run("purge", "--older-than", 30)
        assert not any(b"regrettable" in file.read_bytes() for file in tmp_path.iterdir())


def test_a_deletion_leaves_no_copy_in_sqlites_files_even_behind_a_long_query(tmp_path):
    def is_on_disk(words):
        return any(words in file.read_bytes() for file in tmp_path.iterdir())

    with Store("rejoinder.db") as store:
        pipeline = Pipeline(store, ContextHashTagger())
        pipeline.record(POSTS)
        pipeline.tag_due()
        assert is_on_disk(b"regrettable")
        pipeline.record([comment("old", body=None, author=None)])
        assert not is_on_disk(b"regrettable")

        with rejoinder.open("rejoinder.db") as reader, reader.stream("SELECT * FROM posts"):
            pipeline.record([comment("kept", body=None, author=None)])
            assert is_on_disk(b"words of kept")
        pipeline.tag_due()
        assert not is_on_disk(b"words of kept")


def test_a_purge_leaves_no_copy_in_postgresqls_tables_or_statistics(postgres, run):
    db = postgres.new_database()
    feed(db, POSTS)

    def is_in_a_table():
        with psycopg.connect(db, autocommit=True) as server:
            server.execute("ANALYZE").execute("CHECKPOINT")
            return server.execute("""
                SELECT bool_or(position('words of kept' IN pg_read_binary_file(path || name)) > 0)
                FROM pg_database, format('base/%s/', oid) AS path, pg_ls_dir(path) AS name
                WHERE datname = current_database()""").fetchone()[0]

    assert is_in_a_table()
    assert run("purge", "--db", db, "--thread", "s").status == 0
    assert not is_in_a_table()


def test_a_purge_that_would_miss_is_refused(run, tmp_path):
    assert "Nothing is chosen" in run("purge").error
    assert "There is no store" in run("purge", "--thread", "s").error
    with Store("rejoinder.db") as store:
        store.require_secret("another")
    assert "has no thread 'x'" in run("purge", "--thread", "x").error
    assert "another secret" in run("purge", "--author", "ann").error


def test_retag_runs_the_shipped_model_and_keeps_the_old_results(db, run):
    feed(db, POSTS)
    run("purge", "--db", db, "--thread", "t")
    said = run("retag", "--db", db).out
    assert "Tagged 3 comments" in said
    assert "1 comment had no text left" in said
    assert {row["model_version"] for row in comments_in(db).values()} != {"first"}
    assert len(select(db, "SELECT * FROM taggings WHERE model_version = 'first'")) == 4
    assert "has already been over every comment" in run("retag", "--db", db).out
