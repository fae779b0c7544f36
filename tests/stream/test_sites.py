"""Many sites in one store."""

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy as sa

import rejoinder
from rejoinder.domain.post import UNKNOWN_TIME, Site
from rejoinder.errors import RejoinderError
from rejoinder.store.database import Database
from rejoinder.store.engines import Access
from rejoinder.store.writer import Store
from rejoinder_stream.sources.demo import Demo
from rejoinder_stream.sources.files.discovery import find_sources
from rejoinder_stream.sources.source import given_site
from tests.invented import (
    PSEUDONYMS,
    START,
    AsWritten,
    all_views,
    comment,
    comments_in,
    feed,
    select,
    submission,
)
from tests.old_stores import store_in_format

HEADER = "id,parent,thread,author,text,time,title"
SAVED_AT = 1_720_000_000


def read(name, *rows, header=HEADER, site=None, saved_at=SAVED_AT):
    Path(name).write_text("\n".join([header, *rows]))
    os.utime(name, (saved_at, saved_at))
    return replayed(name, site)


def replayed(name, site=None):
    (source,) = find_sources([Path(name)], PSEUDONYMS, site and given_site(site))
    return [entry.record for entry in source.read()]


def row(id_, parent="", thread=7, text="0.5", title=""):
    return f"{id_},{parent},{thread},Ann,{text},2024-03-01 12:00,{title}"


def test_two_forums_with_the_same_ids_share_nothing(db):
    tables = [
        read(f"{name}.csv", row(7, title=f"On {name}"), row(1, text="0.1 !"), row(2, 1))
        for name in ("bikes", "cooking")
    ]
    stats = feed(db, *tables, tagger=AsWritten())
    found = list(comments_in(db).values())
    assert (stats.tagged, stats.rejected.total()) == (4, 0)
    assert sorted((c["site"], c["subreddit"], c["source_id"]) for c in found) == [
        (name, name, id_) for name in ("bikes", "cooking") for id_ in "12"
    ]
    assert all(len({c[own] for c in found}) == 2 for own in ("thread_id", "author", "branch_id"))
    with rejoinder.open(db) as reader, reader.alerts() as alerts:
        assert {a.subreddit: a.title for a in alerts.latest(9)} == {
            "bikes": "On bikes",
            "cooking": "On cooking",
        }


def test_one_table_may_hold_two_forums_with_the_same_ids():
    rows = [f"1,,7,Ann,Hi,2024-03-01,On {name},{name}" for name in ("bikes", "cooking")]
    posts = read("both.csv", *rows, header=f"{HEADER},forum")
    assert {p.site: p.title for p in posts if p.title} == {
        n: f"On {n}" for n in ("bikes", "cooking")
    }


def test_a_comments_id_does_not_depend_on_what_else_its_table_holds():
    first = [row(1, thread="A"), row(2, 1, "A")]
    feed("run.db", read("bikes.csv", *first), read("bikes.csv", *first, row(1, thread="B")))
    assert len(comments_in("run.db")) == 3


@pytest.mark.parametrize(
    ("column", "cells", "given", "site", "subreddit"),
    [
        ("other", "a,,s,x", None, "table", "table"),
        ("forum", "a,,s,Bikes", None, "bikes", "Bikes"),
        ("subreddit", "a,,s,Bikes", None, "reddit.com", "Bikes"),
        ("forum", "a,t3_s,s,Bikes", None, "reddit.com", "Bikes"),
        ("forum", "a,,s,r/Bikes", None, "reddit.com", "Bikes"),
        ("permalink", "a,,s,/r/bikes/comments/s/_/a/", None, "reddit.com", "bikes"),
        ("site", "a,,s,https://www.x.example/", None, "x.example", "x.example"),
        ("subreddit", "a,,s,Bikes", "https://X.example/", "x.example", "Bikes@x.example"),
        ("other", "a,,s,x", "bikes", "bikes", "bikes"),
        ("forum", "a,,s,Bikes", "reddit", "reddit.com", "Bikes"),
    ],
)
def test_a_table_is_reddits_when_it_says_so_unless_overruled(column, cells, given, site, subreddit):
    header = f"id,parent,thread,{column},text,time"
    (post,) = read("table.csv", f"{cells},Hi,2024-03-01", header=header, site=given)
    assert (post.site, post.subreddit, post.source_id) == (site, subreddit, "a")
    assert (post.id == "a") == (site == "reddit.com") == (post.url is not None)


def test_a_table_marked_as_reddits_whose_threads_share_ids_asks_for_its_site():
    rows = [f"{row(1, thread=thread)},bikes" for thread in "AB"]
    with pytest.raises(RejoinderError, match="--site"):
        read("table.csv", *rows, header=f"{HEADER},subreddit")
    assert len({post.name for post in replayed("table.csv", "bikes")}) == 2


@pytest.mark.parametrize("other", ["bikes@reddit.com", "bikes@bikes"])
def test_a_table_never_shares_the_trends_of_a_subreddit_of_its_name(db, other):
    table = read("bikes.csv", row(1), row(2, 1))
    reddits = [comment("a", subreddit="bikes")]
    first, second = (table, reddits) if other.endswith(".com") else (reddits, table)
    feed(db, first, second, first + second)
    trends = select(db, "SELECT subreddit, comments FROM hourly_trends")
    assert {each["subreddit"]: each["comments"] for each in trends} == {
        "bikes": len(first),
        other: len(second),
    }


def test_an_upgraded_store_knows_whose_each_community_is(db, monkeypatch):
    with store_in_format("0011", db, monkeypatch) as connection:
        connection.exec_driver_sql("INSERT INTO communities VALUES ('bikes', 'bikes', false)")
        connection.exec_driver_sql(
            "INSERT INTO posts (name, thread_id, subreddit, created_at, is_notice, edited_at, "
            "retrieved_at, site) VALUES "
            "('t3_7@bikes', '7@bikes', 'bikes', '2024-03-01 12:00:00', false, 0, 0, 'bikes')"
        )
    feed(db, [comment("a", subreddit="bikes")], read("bikes.csv", row(1)))
    assert {name: each["subreddit"] for name, each in comments_in(db).items()} == {
        "7:1@bikes": "bikes",
        "a": "bikes@reddit.com",
    }


def test_a_thread_that_was_stored_under_a_subreddits_name_stays_whole(db):
    feed(db, read("bikes.csv", row(1), row(3, 2)))
    with closing(Database(db, Access())) as database, database.transaction() as connection:
        # As the upgrade leaves a store in which the table and the subreddit were one community.
        connection.exec_driver_sql("UPDATE communities SET site = 'reddit.com'")
    feed(db, read("bikes.csv", row(2, 1), row(1, thread=8)))
    assert {name: (c["subreddit"], c["depth"]) for name, c in comments_in(db).items()} == {
        "7:1@bikes": ("bikes", 0),
        "7:2@bikes": ("bikes", 1),
        "7:3@bikes": ("bikes", 2),
        "8:1@bikes": ("bikes@bikes", 0),
    }


@pytest.mark.parametrize("order", [1, -1])
def test_an_old_table_that_is_saved_again_undoes_no_removal(order):
    removal = read("bikes.csv", row(1, text="[removed]"))
    old = read("bikes.csv", row(1), saved_at=SAVED_AT + 9)
    feed("run.db", *[removal, old][::order])
    assert select("run.db", "SELECT body FROM posts") == [{"body": None}]


def test_a_post_by_another_writer_at_another_time_never_replaces_one_with_its_id():
    other = read("bikes.csv", "1,,7,Bo,Salt.,2023-01-20 09:00,", saved_at=SAVED_AT + 9)
    stats = feed("run.db", read("bikes.csv", row(1)), other)
    assert (stats.rejected.total(), comments_in("run.db")["7:1@bikes"]["body"]) == (1, "0.5")


def test_the_demo_is_not_reddits():
    posts = [entry.record for entry in Demo(PSEUDONYMS).read()]
    assert {(post.site == "reddit.com", post.url) for post in posts} == {(False, None)}


def test_a_subreddit_is_one_in_any_case(db):
    first = [submission(subreddit="Town"), comment("a", subreddit="TOWN")]
    feed(db, first, [comment("b", "a", subreddit="town")])
    (hour,) = select(db, "SELECT subreddit, comments, scored FROM hourly_trends")
    assert hour == {"subreddit": "Town", "comments": 2, "scored": 2}
    with rejoinder.open(db) as reader:
        assert list(reader.rollup("tOWN")["comments"]) == [2]


def test_a_comment_with_no_time_is_tagged_and_kept_out_of_trends(db):
    undated = comment("b", thread="t", created_at=UNKNOWN_TIME)
    feed(db, [submission(), comment("a"), submission("t", created_at=UNKNOWN_TIME), undated])
    assert [c["created_at"] is None for c in all_views(db)["tagged_comments"]] == [False, True]
    assert select(db, "SELECT comments FROM hourly_trends") == [{"comments": 1}]
    with rejoinder.open(db) as reader:
        assert list(reader.threads("town")["thread_id"]) == ["s", "t"]


def test_a_comment_joins_the_trends_once_a_copy_brings_its_time(new_db):
    db, dated = new_db(), new_db()
    posts = [submission(), comment("a"), comment("b", "a")]
    feed(db, [replace(post, created_at=UNKNOWN_TIME) for post in posts], posts, posts)
    feed(dated, posts)
    totals = "SELECT * FROM subreddit_totals"
    assert (all_views(db), select(db, totals)) == (all_views(dated), select(dated, totals))


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "corpus"])
def test_an_export_keeps_each_comments_site_id_and_link(run, name):
    site, ann = Site("x.example", numbers_by_thread=True), PSEUDONYMS.of("ann", "x.example")
    said = {"author": ann, "body": "Ask @Ann.", "url": "https://x.example/t/7"}
    posts = [
        site.submission("7", "Town", UNKNOWN_TIME, title="A bridge", **said),
        site.comment("1", None, "7", "Town", UNKNOWN_TIME, **said),
        site.comment("2", "1", "7", "Town", START, body="No."),
        comment("1", author=None),
    ]
    feed("first.db", posts)
    with Store("first.db") as store:
        store.require_secret(PSEUDONYMS.fingerprint)
    run("export", name, "--db", "first.db", *["--format", "convokit"] * (name == "corpus"))
    feed("second.db", replayed(name))

    columns = "name, parent, subreddit, created_at, author, site, source_id, url"
    first, second = (
        select(db, f"SELECT {columns} FROM posts ORDER BY name") for db in ("first.db", "second.db")
    )
    assert first == second
    assert comments_in("second.db")["7:1@x.example"]["body"] == f"Ask @{ann}."
    if name == "out.parquet":
        assert list(pd.read_parquet(name)["source_id"]) == ["1", "2", "1"]


def store_of_0_3_0(db, monkeypatch, *posts, source=f"/data/bikes.csv 99 {SAVED_AT}000000000 [ ]"):
    """Each post is its name, parent, thread and subreddit, as that release named a table's."""
    with store_in_format("0005", db, monkeypatch) as connection:
        old = sa.MetaData()
        old.reflect(connection, only=["bookmarks", "notes"])
        connection.execute(old.tables["bookmarks"].insert().values(source=source, position=9))
        for name, parent, thread, subreddit in posts:
            connection.exec_driver_sql(
                "INSERT INTO posts (name, parent, link, thread_id, subreddit, created_at, "
                "author, title, body, is_notice, edited_at, retrieved_at, due) VALUES "
                f"('{name}', nullif('{parent}', ''), nullif('{parent}', ''), '{thread}', "
                f"'{subreddit}', '2024-03-01 12:00:00', '{PSEUDONYMS.of('Ann')}', "
                f"{'NULL' if parent else repr('A ride')}, '0.5', false, 0, {SAVED_AT}, 0)"
            )


@pytest.mark.parametrize(
    ("prefix", "source", "site"),
    [("", None, None), ("7.", None, None), ("", "posts:0", None), ("", None, "x.example")],
    ids=["plain ids", "ids by thread", "through Kafka", "now given a site"],
)
def test_a_table_stored_before_sites_is_not_stored_twice(db, monkeypatch, prefix, source, site):
    one, two, three, four = (f"t1_{prefix}{n}" for n in range(1, 5))
    old = [("t3_7", ""), (one, "t3_7"), (two, one), (four, three)]
    options = {"source": source} if source else {}
    store_of_0_3_0(db, monkeypatch, *((*post, "7", "bikes") for post in old), **options)
    feed(db)
    before = comments_in(db)
    assert {c["site"] for c in before.values()} == {"reddit.com" if source else "bikes"}

    rows = [row(7, title="A ride"), row(1), row(2, 1), row(3, 2), row(4, 3), row(5, 4)]
    later = read("bikes.csv", *rows, site=site, saved_at=SAVED_AT + 1)
    stats = feed(db, later[:2], later[2:], later)
    after = comments_in(db)
    assert (stats.tagged, stats.rejected.total(), before.keys() <= after.keys()) == (2, 0, True)
    assert {c["source_id"]: c["depth"] for c in after.values()} == dict(
        zip("12345", range(5), strict=True)
    )
    assert {(c["site"], c["url"], c["thread_id"], c["author"]) for c in after.values()} == {
        (site or "bikes", None, "7", PSEUDONYMS.of("Ann", site or "bikes"))
    }

    feed(db, read("cooking.csv", row(7, title="A stew"), row(1, text="Salt.")))
    assert comments_in(db).keys() - after.keys() == {"7:1@cooking"}


def test_an_upgrade_joins_the_spellings_of_a_subreddit(db, monkeypatch):
    spelled = {"t1_a": "Town", "t1_b": "Town", "t1_c": "town"}
    store_of_0_3_0(db, monkeypatch, *((n, "t3_s", "s", s) for n, s in spelled.items()), source="")
    with closing(Database(db, Access())) as database, database.transaction() as connection:
        hours = [c["name"] for c in sa.inspect(connection).get_columns("thread_hours")][4:]
        connection.exec_driver_sql(
            "INSERT INTO model_versions VALUES ('first', '2024-03-01 12:00:00', true, true, NULL)"
        )
        for name, count in (("Town", 2), ("town", 1)):
            for statement in (
                f"subreddit_totals VALUES ('first', '{name}', {count}, 0)",
                f"notes VALUES ('{name}', 'On {name}', '2024-03-01 12:00:00')",
                f"thread_hours VALUES ('first', '{name}', 's', '2024-03-01 12:00:00', "
                f"{', '.join([str(count)] * len(hours))})",
            ):
                connection.exec_driver_sql(f"INSERT INTO {statement}")

    with Store(db), rejoinder.open(db) as reader:
        assert reader.totals()[["subreddit", "comments"]].values.tolist() == [["Town", 3]]
        assert list(reader.rollup("town")["comments"]) == [3]
        assert list(reader.notes("town")["text"]) == ["On Town; On town"]
    assert select(db, "SELECT DISTINCT subreddit, site FROM posts") == [
        {"subreddit": "Town", "site": "reddit.com"}
    ]
