import gzip
import os
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

from rejoinder.domain.post import Site
from rejoinder.errors import RejoinderError
from rejoinder_stream.sources.files.discovery import find_sources
from tests.invented import PSEUDONYMS, comments_in, feed, select

TABLE = """id,parent,thread,author,text,time,title
7,,7,Ann,Well?,2024-03-13 12:00,A bridge
8,7,7,Bo,"Yes, ""now"".
é",2024-03-13 12:01,
9,8,7,Ann,No.,2024-03-01 12:02,
"""


SAVED_AT = 1_720_000_000


FORUM = Site("forum", numbers_by_thread=True)


def post(make, *ids, author, day, minute, **fields):
    at, author = datetime(2024, 3, day, 12, minute, tzinfo=UTC), PSEUDONYMS.of(author, "forum")
    return make(*ids, None, at, retrieved_at=SAVED_AT, author=author, **fields)


POSTS = [
    post(FORUM.submission, "7", author="Ann", day=13, minute=0, title="A bridge", body="Well?"),
    post(FORUM.comment, "8", None, "7", author="Bo", day=13, minute=1, body='Yes, "now".\né'),
    post(FORUM.comment, "9", "8", "7", author="Ann", day=1, minute=2, body="No."),
]


def entries(content, name="forum.csv", after=0, saved_at=SAVED_AT):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    os.utime(name, (saved_at, saved_at))
    (source,) = find_sources([Path(name)], PSEUDONYMS)
    return list(source.read(after))


def read(content, name="forum.csv", **options):
    return [entry.record for entry in entries(content, name, **options)]


def with_times(*times):
    spelled = ("2024-03-13 12:00", "2024-03-13 12:01", "2024-03-01 12:02")
    table = TABLE
    for old, new in zip(spelled, times, strict=True):
        table = table.replace(old, f'"{new}"')
    return table


SAVED = {
    "clean": TABLE,
    "by Excel": "\ufeffsep=;\r\n"
    + TABLE.replace(",", ";").replace("s;", "s,").replace("\n", "\r\n"),
    "under a title": "Our forum, in March\n\n" + TABLE.replace("\n9", "\n,,,\n\n9"),
    "other names": TABLE.replace(
        "id,parent,thread,author,text", "Post ID,replyTo,TOPIC-ID,User,Body"
    ),
    "decimal ids": TABLE.replace("9,8,", "9,8.0,"),
    "NULL for none": TABLE.replace("7,,", "7,NULL,"),
    "epoch": with_times(1710331200, 1710331260.5, 1709294520_000),
    "zones": with_times("2024-03-13T12:00:00Z", "2024-03-13T13:01+01:00", "2024-03-01 12:02 UTC"),
    "day first": with_times("13.03.2024 12:00", "13/3/24 12:01", "01/03/2024 12:02"),
    "month first": with_times("3/13/2024 12:00", "3/13/2024 12:01 PM", "3/1/2024 12:02"),
    "after a weekday": with_times("Wed 13/03/2024 12:00", "12:01 13/3/24", "Fri 01/03/2024 12:02"),
    "compact": with_times("202403131200", "20240313120100", "202403011202"),
    "by JavaScript": with_times(
        "Wed Mar 13 2024 13:00:00 GMT+0100 (Central European Standard Time)",
        "2024-03-13 14:01 UTC+2",
        "Fri Mar 01 2024 07:02:00 GMT-0500",
    ),
    "named months": with_times("13 Mar 2024 12:00", "March 13, 2024 12:01", "2024/03/01 12:02"),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(how):
    assert read(SAVED[how]) == POSTS


def test_a_table_may_be_packed_or_parquet():
    assert read(gzip.compress(TABLE.encode()), "forum.CSV.gz") == POSTS
    read(TABLE)
    frame = pd.read_csv("forum.csv", parse_dates=["time"])
    assert read(frame.to_parquet(), "forum.parquet") == POSTS
    frame["text"] = frame["text"].str.encode("utf-8")
    assert read(frame.to_parquet(), "forum.parquet") == POSTS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (with_times("01/02/2024", "02/03/2024", "03/03/2024"), "day first or month first"),
        (with_times("13/02/2024", "02/13/2024", "03/03/2024"), "day first or month first"),
        (with_times("45364.5", "2024", "12:00"), "not one since 1970"),
        (with_times(*["1.71E+09"] * 3), "rounded the time"),
        (with_times(*["2024-03-13 12:00 EST"] * 3), "not one since 1970"),
        (TABLE.replace("title", "content"), "both text and content could be the text"),
        (TABLE.replace("parent", "above"), "needs a column such as parent_id"),
        (TABLE.encode("utf-16"), "UTF-8"),
    ],
    ids=range(8),
)
def test_an_ambiguous_table_is_refused_with_the_cause(content, cause):
    with pytest.raises(RejoinderError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"5,7,7,Cy,caf\xe9,2024-03-13,", "not UTF-8"),
        (b"5,7,7,Cy,one, two,2024-03-13,x", "more cells than the header"),
        (b'5,7,7,Cy,"a" b,2024-03-13,', "quotation mark"),
        (b"5,7,,Cy,Hello,2024-03-13,", "thread is missing"),
        (b"5,7,7,Cy," + b"a" * 100_001 + b",2024-03-13,", "longer than 100,000"),
    ],
    ids=range(5),
)
def test_a_bad_row_costs_only_itself(row, cause):
    *first, rejection, last = read(TABLE.encode().replace(b"\n9", b"\n" + row + b"\n9"))
    assert ([*first, last], rejection.position) == (POSTS, 5)
    assert cause in rejection.cause


NUMBERED_APART = """comment_id,parent_id,post_id,forum,body,date,time,title
1,0,1,Town,First,2024-03-01,12:00,A bridge
2,1,1,town,Second,2024-03-01,12:01,A bridge
"""


def test_comments_and_threads_may_share_numbers_and_a_title_stands_in_for_its_post():
    opening, first, second = read(NUMBERED_APART)
    assert (opening.title, first.parent, second.parent) == ("A bridge", opening.name, first.name)
    assert (second.subreddit, second.created_at.minute) == ("town", 1)
    assert first in [
        e.record for e in entries(NUMBERED_APART, after=entries(NUMBERED_APART)[0].position)
    ]


def test_comments_may_be_numbered_in_each_thread_and_from_zero():
    rows = [f"{n},{n - 1 if n else ''},{t},Hi,2024-03-01" for t in "ab" for n in range(2)]
    posts = read("\n".join(["id,parent,thread,text,time", *rows]))
    assert {post.name: post.parent for post in posts} == {
        "t1_a:0@forum": "t3_a@forum",
        "t1_a:1@forum": "t1_a:0@forum",
        "t1_b:0@forum": "t3_b@forum",
        "t1_b:1@forum": "t1_b:0@forum",
    }


def test_in_a_tsv_without_quoting_a_quotation_mark_is_text():
    texts = ['"Never closed', "Between", 'He said no"', '"Fine" you say', '"The last']
    rows = [f"{n}\t\ts\t2024-03-01\t{text}" for n, text in enumerate(texts, start=1)]
    posts = read("\n".join(["id\tparent\tthread\ttime\ttext", *rows]), "forum.tsv")
    assert [post.body for post in posts] == texts


def test_a_later_table_brings_its_edits_and_deletions():
    def table(first, second, saved_at):
        rows = (
            f"id,parent,thread,time,text,deleted\na,,s,2024-03-01,{first}\nb,,s,2024-03-01,{second}"
        )
        return read(rows, saved_at=saved_at)

    feed("run.db", table("Edited,", "Gone,true", SAVED_AT + 1), table("Old,", "Gone,", SAVED_AT))
    bodies = select("run.db", "SELECT body FROM posts ORDER BY name")
    assert bodies == [{"body": "Edited"}, {"body": None}]


def test_reddits_columns_bring_its_escapes_and_no_header_lets_a_name_through():
    header = "id,parent_id,link_id,created_utc,author,body,model_version,context_complete"
    (post,) = read(f"{header}\na,t3_s,t3_s,1710331200,Ann,&gt; Hi,mine,1")
    assert (post.body, post.author) == ("> Hi", PSEUDONYMS.of("Ann"))


def test_an_ambiguous_table_in_a_folder_is_counted_and_not_passed_over(tmp_path):
    Path("forum.csv").write_text(with_times("01/02/2024", "02/03/2024", "03/03/2024"))
    (source,) = find_sources([tmp_path], PSEUDONYMS)
    (entry,) = source.read()
    assert "day first or month first" in entry.record.cause


def test_a_table_without_titles_says_so_and_gives_no_stances(caplog):
    feed("run.db", read(TABLE.replace("title", "heading")))
    assert [row["stance"] for row in comments_in("run.db").values()] == [None, None]
    assert caplog.messages == ["forum.csv has no column named title, so there will be no stances."]
