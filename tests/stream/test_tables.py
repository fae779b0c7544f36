import gzip
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

from rejoinder.errors import RejoinderError
from rejoinder_stream.sources.discovery import find_sources
from tests.invented import PSEUDONYMS, comment, comments_in, feed, submission

TABLE = """id,parent,thread,author,text,time,title
7,,7,Ann,Well?,2024-03-13 12:00,A bridge
8,7,7,Bo,"Yes, ""now"".
é",2024-03-13 12:01,
9,8,7,Ann,No.,2024-03-01 12:02,
"""


def post(make, *ids, author, day, minute, **fields):
    at = datetime(2024, 3, day, 12, minute, tzinfo=UTC)
    return make(*ids, subreddit="forum", author=PSEUDONYMS.of(author), created_at=at, **fields)


POSTS = [
    post(submission, "7", "A bridge", author="Ann", day=13, minute=0, body="Well?"),
    replace(post(comment, "8", None, "7", author="Bo", day=13, minute=1), body='Yes, "now".\né'),
    post(comment, "9", "8", "7", author="Ann", day=1, minute=2, body="No."),
]


def entries(content, name="forum.csv", after=0):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    (source,) = find_sources([Path(name)], PSEUDONYMS)
    return list(source.read(after))


def read(content, name="forum.csv"):
    return [entry.record for entry in entries(content, name)]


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


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (with_times("01/02/2024", "02/03/2024", "03/03/2024"), "day first or month first"),
        (with_times("13/02/2024", "02/13/2024", "03/03/2024"), "day first or month first"),
        (with_times("45364.5", "20240313", "12:00"), "not one since 1970"),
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
    assert (opening.title, first.parent, second.parent) == ("A bridge", "t3_1", "t1_1")
    assert (second.subreddit, second.created_at.minute) == ("Town", 1)
    assert first in [
        e.record for e in entries(NUMBERED_APART, after=entries(NUMBERED_APART)[0].position)
    ]


def test_two_forums_with_the_same_ids_are_not_mixed_up():
    other = read(TABLE.replace("12:0", "15:0").replace("No.", "Yes."), "other.csv")
    tally = feed("run.db", read(TABLE), other)
    assert (comments_in("run.db")["9"]["body"], tally.rejected.total()) == ("No.", 3)
