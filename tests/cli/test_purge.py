from dataclasses import replace
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

import rejoinder
from rejoinder.domain.post import SECOND_HAND, UNKNOWN_TIME, Site
from rejoinder.store.writer import Store
from rejoinder_stream.pipeline.pipeline import Pipeline
from rejoinder_stream.sources.fields import Fields
from rejoinder_stream.sources.reddit_json import parse_post
from tests.invented import (
    PSEUDONYMS,
    AsWritten,
    ContextHashTagger,
    all_views,
    comment,
    comments_in,
    dump_submission,
    feed,
    select,
    submission,
    write_dump,
)

NOW = datetime.now(UTC).replace(microsecond=0)
POSTS = [
    submission(),
    comment("old", body="A regrettable remark. " * 300),
    comment("anns", "old", author=PSEUDONYMS.of("Ann"), created_at=NOW),
    comment("other", thread="t", created_at=NOW),
    comment("kept", created_at=NOW),
]


@pytest.fixture(autouse=True)
def _little_patience(monkeypatch):
    monkeypatch.setattr("rejoinder.store.wiping._PATIENCE_SECONDS", 0.6)


def with_text(db):
    return {name for name, row in comments_in(db).items() if row["body"] or row["author"]}


def test_text_goes_for_good_by_author_thread_or_age_and_the_trends_stay(db, run):
    feed(db, POSTS)
    before = all_views(db)["hourly_trends"]
    assert "would erase 5 posts" in run("purge", "--db", db, "--older-than", 0, "--dry-run").out
    assert "of 0 posts" in run("purge", "--db", db, "--author", "ann", "--thread", "t").out
    for options, left in [
        (["--author", "/u/ann/"], {"old", "other", "kept"}),
        (["--thread", "https://www.reddit.com/r/town/comments/t/a_title/"], {"old", "kept"}),
        (["--older-than", 30, "--active-too"], {"kept"}),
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


def ago(days):
    return {"created_at": NOW - timedelta(days=days)}


def test_an_age_keeps_only_the_context_that_new_replies_need(db, run):
    active = [submission(**ago(5)), comment("answered", **ago(4)), comment("left", **ago(4))]
    active.append(comment("new", "answered", **ago(1)))
    over = [submission("over", **ago(5)), comment("past", thread="over", **ago(4))]
    feed(db, [*active, *over, comment("ahead", "past", "over", **ago(-30))])
    said = run("purge", "--db", db, "--older-than", 2).out
    assert ("authors of 3 posts" in said, "Kept 2 older posts" in said) == (True, True)
    assert with_text(db) == {"answered", "new", "ahead"}

    late = {"a": "new", "b": "answered", "c": None}
    feed(db, [comment(name, parent, created_at=NOW) for name, parent in late.items()])
    for column in ("responsiveness", "stance", "risk"):
        assert None not in [comments_in(db)[name][column] for name in late]
    assert "authors of 2 posts" in run("purge", "--db", db, "--older-than", 2, "--active-too").out


def test_a_thread_that_never_ends_keeps_its_context_for_a_week_at_most(db, run):
    feed(db, [submission(**ago(9.1)), comment("a", **ago(9.1)), comment("b", "a", **ago(8.9))])
    feed(db, [comment("to_a", "a", created_at=NOW), comment("to_b", "b", created_at=NOW)])
    assert "authors of 2 posts" in run("purge", "--db", db, "--older-than", 2).out
    assert with_text(db) == {"b", "to_a", "to_b"}


def test_an_age_erases_a_post_without_a_time_only_if_its_copy_is_that_old(db, run):
    now = int(NOW.timestamp())
    copies = {"unknown": 0, "exported": SECOND_HAND, "fresh": now, "old": now - 3 * 86400}
    feed(db, [comment(n, created_at=UNKNOWN_TIME, retrieved_at=at) for n, at in copies.items()])
    assert "Kept 3 posts whose age is unknown" in run("purge", "--db", db, "--older-than", 2).out
    assert with_text(db) == {"unknown", "exported", "fresh"}
    run("purge", "--db", db, "--older-than", 0)
    assert with_text(db) == set()


def test_a_query_shows_a_threads_title_until_it_is_purged(db, run):
    feed(db, [submission("s", "A bridge"), comment("a")])
    titles = "SELECT title FROM replies LEFT JOIN thread_titles USING (thread_id)"
    assert select(db, titles) == [{"title": "A bridge"}]
    run("purge", "--db", db, "--older-than", 0)
    assert select(db, titles) == [{"title": None}]


def test_abuse_below_a_purged_post_still_raises_an_alert(db, run):
    feed(db, [submission(), comment("a", body="0.5")], tagger=AsWritten())
    run("purge", "--db", db, "--older-than", 2)
    feed(db, [comment("b", "a", body="0.1 threat", created_at=NOW)], tagger=AsWritten())
    assert select(db, "SELECT comment_id FROM branch_alerts") == [{"comment_id": "b"}]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("pseudonyms", [PSEUDONYMS, None], ids=["with the secret", "without"])
def test_a_name_finds_the_text_of_an_account_that_was_deleted_later(db, run, order, pseudonyms):
    anns = POSTS[2]
    copies = [[anns], [replace(anns, author=None, retrieved_at=9)]][::order]
    feed(db, [comment("nobodys", author=None)], *copies, pseudonyms=pseudonyms)
    assert (comments_in(db)["anns"]["author"], with_text(db)) == (None, {"anns", "nobodys"})
    said = run("purge", "--db", db, "--author", "ann").out
    assert (with_text(db), "author of 1 other post was never known" in said) == ({"nobodys"}, True)
    assert anns.author not in str(select(db, "SELECT * FROM posts"))


def test_an_approval_does_not_bring_back_a_post_that_was_purged_while_removed(db, run):
    removed = comment("a", body=None, author=None, is_removed=True, retrieved_at=2)
    feed(db, [comment("a", retrieved_at=1)], [removed])
    run("purge", "--db", db, "--thread", "s")
    feed(db, [comment("a", retrieved_at=3)])
    assert with_text(db) == set()


@pytest.mark.parametrize("typed", ["ann", PSEUDONYMS.of("ann")])
def test_a_name_finds_a_removed_post_and_keeps_it_from_returning(db, run, typed):
    anns = replace(POSTS[2], retrieved_at=1)
    opening = parse_post(Fields(dump_submission(author="Ann", selftext="[removed]")), PSEUDONYMS)
    feed(db, [opening, anns], [removal_of(anns)], pseudonyms=PSEUDONYMS)
    run("purge", "--db", db, "--author", typed)
    feed(db, [replace(anns, retrieved_at=3)])
    left = "SELECT name FROM posts WHERE coalesce(title, body, author, former_author) IS NOT NULL"
    assert select(db, left) == []


def removal_of(post):
    return replace(post, body=None, author=None, is_removed=True, retrieved_at=2)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("pseudonyms", [PSEUDONYMS, None], ids=["with the secret", "without"])
def test_no_reader_can_link_removed_posts_to_their_writer_or_each_other(db, pseudonyms, order):
    ann = PSEUDONYMS.of("Ann")
    anns = [comment(name, author=ann, retrieved_at=1) for name in "ab"]
    named = replace(removal_of(comment("c")), former_author=ann)
    feed(db, *[anns, [*map(removal_of, anns), named]][::order], pseudonyms=pseudonyms)
    rows = select(db, "SELECT * FROM posts")
    assert ann not in str(rows)
    assert len({row["former_author"] for row in rows} - {None}) == (3 if pseudonyms else 0)


def test_a_name_leaves_the_removed_posts_of_others_free_to_return(db, run, monkeypatch):
    monkeypatch.setattr("rejoinder.store.erasure._POSTS_A_TRANSACTION", 1)
    posts = [comment(name, author=PSEUDONYMS.of(name), retrieved_at=1) for name in ("ann", "bob")]
    removals = [removal_of(post) for post in posts]
    feed(db, posts, removals, removals, pseudonyms=PSEUDONYMS)
    run("purge", "--db", db, "--author", "bob")
    feed(db, [replace(post, retrieved_at=3) for post in posts])
    assert with_text(db) == {"ann"}


def test_a_name_finds_a_post_that_a_replay_saw_removed(run, tmp_path):
    opening = dump_submission(author="Ann", selftext="[removed]")
    run("replay", write_dump(tmp_path / "dump.ndjson", [opening]))
    assert PSEUDONYMS.of("ann") not in str(select("rejoinder.db", "SELECT * FROM posts"))
    assert "authors of 1 post" in run("purge", "--author", "ann").out


def test_a_purge_keeps_to_one_site(db, run):
    def posts_of(site):
        for number, name in enumerate(("ann", "bob", "cy")):
            url, author = f"https://{site}/{number}", PSEUDONYMS.of(name, site)
            yield Site(site).comment(
                f"c{number}", None, str(number), None, NOW, body="Hi", author=author, url=url
            )

    feed(db, [*posts_of("bikes.example"), *posts_of("cooking.example")])
    assert "--site: bikes.example, cooking" in run("purge", "--db", db, "--author", "ann").error
    for options in (["--author", "@Ann"], ["--thread", "1"]):
        assert "of 1 post on" in run("purge", "--db", db, "--site", "Bikes.example", *options).out
    run("purge", "--db", db, "--thread", "https://cooking.example/2")
    assert with_text(db) == {"c2@bikes.example", "c0@cooking.example", "c1@cooking.example"}


@pytest.mark.parametrize(
    ("typed", "site", "count"),
    [
        ("https://old.reddit.com/user/Ann/comments/", "reddit.com", 1),
        ("https://x.example/u/ann", "reddit.com", 0),
        ("x.example/u/ann/summary", "x.example", 1),
        ("https://x.example/user?id=ann", "x.example", 1),
        ("@ann@x.example", "x.example", 1),
    ],
)
def test_a_profile_names_its_own_sites_user_and_no_namesake(run, typed, site, count):
    feed("rejoinder.db", [comment("a", site=site, author=PSEUDONYMS.of("ann", site))])
    assert f"authors of {count} post" in run("purge", "--author", typed).out


def test_a_forum_in_a_folder_is_purged_by_the_name_that_the_store_gives_it(run):
    feed("rejoinder.db", [comment("a", site=site) for site in ("x.example", "x.example/forum")])
    run("purge", "--site", "x.example/forum", "--older-than", 0)
    assert with_text("rejoinder.db") == {"a@x.example"}


def test_the_text_is_in_no_file_even_while_the_store_is_open(run, tmp_path):
    with Store("rejoinder.db"):
        feed("rejoinder.db", POSTS)
        assert any(b"regrettable" in file.read_bytes() for file in tmp_path.iterdir())
        run("purge", "--thread", "s")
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


def test_a_purge_behind_a_sqlite_query_says_so_and_finishes_when_run_again(run, tmp_path):
    with Store("rejoinder.db"):
        feed("rejoinder.db", POSTS)
        with rejoinder.open("rejoinder.db") as reader, reader.stream("SELECT * FROM posts"):
            assert "still hold copies" in run("purge", "--thread", "s").error
        assert "are wiped" in run("purge", "--thread", "s").out
        assert not any(b"regrettable" in file.read_bytes() for file in tmp_path.iterdir())


def is_in_a_table(db):
    with psycopg.connect(db, autocommit=True) as server:
        server.execute("CHECKPOINT")
        return server.execute("""
            SELECT bool_or(position('words of kept' IN pg_read_binary_file(path || name)) > 0)
            FROM pg_database, format('base/%s/', oid) AS path, pg_ls_dir(path) AS name
            WHERE datname = current_database()""").fetchone()[0]


def file_of_posts(db):
    return select(db, "SELECT pg_relation_filenode('posts')")


@pytest.fixture
def server_db(postgres, monkeypatch):
    monkeypatch.setenv("REJOINDER_DB", db := postgres.new_database())
    feed(db, POSTS)
    with psycopg.connect(db, autocommit=True) as server:
        server.execute("ANALYZE")
    assert is_in_a_table(db)
    return db


@pytest.mark.parametrize("table", ["posts", "tags"])
def test_a_purge_of_postgresql_claims_no_more_than_an_open_query_allows(server_db, run, table):
    before = file_of_posts(server_db)
    with rejoinder.open(server_db) as reader, reader.stream(f"SELECT * FROM {table}"):
        held = run("purge", "--thread", "s")
    assert ("still hold copies" in held.error, "wiped" in held.out) == (True, False)
    assert (with_text(server_db), file_of_posts(server_db)) == ({"other"}, before)

    assert "are wiped" in run("purge", "--thread", "s").out
    assert not is_in_a_table(server_db)


def test_a_purge_that_erases_nothing_leaves_postgresqls_table_alone(server_db, run):
    run("purge", "--thread", "s")
    before = file_of_posts(server_db)
    with rejoinder.open(server_db) as reader, reader.stream("SELECT * FROM posts"):
        assert run("purge", "--thread", "s").out == "Erased the text and authors of 0 posts.\n"
    assert file_of_posts(server_db) == before


def test_a_large_table_is_only_locked_when_that_is_asked_for(server_db, run, monkeypatch):
    monkeypatch.setattr("rejoinder.store.wiping._LARGEST_QUICK_TABLE", 1)
    before, daily = file_of_posts(server_db), run("purge", "--thread", "s")
    assert (daily.status, "still hold copies" in daily.out) == (0, True)
    assert file_of_posts(server_db) == before
    assert "are wiped" in run("purge", "--wipe").out
    assert not is_in_a_table(server_db)


def test_a_purge_by_a_role_that_cannot_rewrite_the_table_says_so(server_db, run):
    role, server = server_db.rpartition("/")[2], server_db.partition("@")[2]
    with psycopg.connect(server_db, autocommit=True) as owner:
        owner.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'invented'")
        owner.execute(f"GRANT ALL ON SCHEMA public TO {role}")
        owner.execute(
            f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {role}"
        )
    db = f"postgresql://{role}:invented@{server}"
    assert "as the tables' owner" in run("purge", "--db", db, "--thread", "s").error


def test_a_purge_that_would_miss_is_refused(run, tmp_path):
    assert "Nothing is chosen" in run("purge").error
    assert "There is no store" in run("purge", "--thread", "s").error
    with Store("rejoinder.db") as store:
        store.require_secret("another")
    assert "has no thread 'x'" in run("purge", "--thread", "x").error
    for author in ("ann", PSEUDONYMS.of("ann")):
        assert "another secret" in run("purge", "--author", author).error


def test_retag_runs_the_shipped_model_and_keeps_the_old_results(db, run):
    feed(db, POSTS)
    run("purge", "--db", db, "--thread", "t")
    said = run("retag", "--db", db).out
    assert "Tagged 3 comments" in said
    assert "1 comment had no text left" in said
    assert {row["model_version"] for row in comments_in(db).values()} != {"first"}
    assert len(select(db, "SELECT * FROM taggings WHERE model_version = 'first'")) == 4
    assert "has already been over every comment" in run("retag", "--db", db).out
