import gzip
import io
import os
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

from rejoinder.domain.post import UNKNOWN_TIME, Site
from rejoinder.errors import RejoinderError
from rejoinder_stream.sources.files.discovery import find_sources
from rejoinder_stream.sources.files.tables.columns import given_columns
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
    return make(*ids, None, at, retrieved_at=SAVED_AT, may_be_older=True, author=author, **fields)


POSTS = [
    post(FORUM.submission, "7", author="Ann", day=13, minute=0, title="A bridge", body="Well?"),
    post(FORUM.comment, "8", None, "7", author="Bo", day=13, minute=1, body='Yes, "now".\né'),
    post(FORUM.comment, "9", "8", "7", author="Ann", day=1, minute=2, body="No."),
]


def entries(content, name="forum.csv", after=0, saved_at=SAVED_AT, columns=()):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    os.utime(name, (saved_at, saved_at))
    (source,) = find_sources([Path(name)], PSEUDONYMS, columns=given_columns(columns))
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
    "on Windows": TABLE.encode("windows-1252"),
    "prefixed names": TABLE.replace(
        "id,parent,thread,author,text,time,title",
        "msg.id,msg.parentId,topicId,msg.author,msg.body,msg.created,topicTitle",
    ),
    "names with u/": TABLE.replace("Ann", "u/Ann"),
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
    "decimal commas": with_times("1710331200,0", "1710331260,5", "1709294520"),
    "by R": TABLE.replace(":01,", ":01,NA").replace("7,,", "7,NA,"),
    "appended to": TABLE.replace("\n9", f"\n{TABLE.splitlines()[0]}\n9"),
    "named months": with_times("13 Mar 2024 12:00", "March 13, 2024 12:01", "2024/03/01 12:02"),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(how):
    assert read(SAVED[how]) == POSTS


def test_a_table_may_be_packed_or_in_any_format_that_pandas_writes():
    assert read(gzip.compress(TABLE.encode()), "forum.CSV.gz") == POSTS
    read(TABLE)
    frame = pd.read_csv("forum.csv", parse_dates=["time"])
    assert read(frame.to_parquet(), "forum.parquet") == POSTS
    frame.to_excel("saved.xlsx", startrow=2)
    assert read(Path("saved.xlsx").read_bytes(), "forum.xlsx") == POSTS
    for orient in ("columns", "records", "index", "table"):
        assert read(frame.to_json(orient=orient, date_format="iso"), "forum.json") == POSTS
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
        (
            TABLE.replace("parent", "above").replace("text", "words"),
            "no column for: parent, text. Its columns are: id, above, thread, author, words, time",
        ),
        ("id,path,text\n1,/blog/a-bridge,Yes", "no column for: parent"),
        ("thread,title,body\n" + "7,A bridge,Yes\n" * 3, "no column for: id, parent"),
        (TABLE.encode("utf-16"), "UTF-8"),
    ],
    ids=range(10),
)
def test_an_ambiguous_table_is_refused_with_the_cause(content, cause):
    with pytest.raises(RejoinderError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"5,7,7,Cy,Hello,17,", "not one since 1970"),
        (b"5,7,7,Cy,one, two,2024-03-13,x", "more cells than the header"),
        (b'5,7,7,Cy,"a" b,2024-03-13,', "quotation mark"),
        (b"5,7,7,Cy,#NAME?,2024-03-13,", "a spreadsheet has overwritten the text"),
        (b"5,7,,Cy,Hello,2024-03-13,", "thread is missing"),
        (b"5,7,7,Cy," + b"a" * 100_001 + b",2024-03-13,", "longer than 100,000"),
    ],
    ids=range(6),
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


def test_no_header_lets_a_name_through():
    header = "id,parent_id,link_id,created_utc,author,body,model_version,context_complete"
    (post,) = read(f"{header}\na,t3_s,t3_s,1710331200,Ann,Hi,mine,1")
    assert post.author == PSEUDONYMS.of("Ann")


def test_an_ambiguous_table_in_a_folder_is_counted_and_not_passed_over(tmp_path):
    Path("forum.csv").write_text(with_times("01/02/2024", "02/03/2024", "03/03/2024"))
    (source,) = find_sources([tmp_path], PSEUDONYMS)
    (entry,) = source.read()
    assert "day first or month first" in entry.record.cause


def test_a_table_without_titles_says_so_and_gives_no_stances(caplog):
    feed("run.db", read(TABLE.replace("title", "heading")))
    assert [row["stance"] for row in comments_in("run.db").values()] == [None, None]
    (warning,) = caplog.messages
    assert warning.startswith("forum.csv has no column for the title, so there will be no stances.")


def test_columns_can_be_named():
    table = TABLE.replace("id,parent,thread,author,text", "Nr,Über,Thema,Wer,Der Beitrag")
    named = ["id=nr", "parent=Über", "thread=Thema", "author=Wer", "text=Der Beitrag"]
    assert read(table, columns=named) == POSTS
    assert read(TABLE, columns=["text=title"])[0].body == "A bridge"
    for mistake, cause in (("body=text", "The roles are id"), ("text=words", "No table has")):
        with pytest.raises(RejoinderError, match=cause):
            read(TABLE, columns=[mistake])


def test_a_table_may_do_without_parents_and_times_when_told():
    (post,) = read("id,thread,text,time\n1,7,Hi,Last week", columns=["parent=", "time="])
    assert (post.parent, post.created_at) == ("t3_7@forum", UNKNOWN_TIME)


def test_a_date_with_dots_has_its_day_first():
    posts = read(with_times("01.02.2024", "02.03.2024", "03.03.2024"))
    assert [post.created_at.month for post in posts] == [2, 3, 3]


def test_an_empty_time_is_unknown():
    assert {post.created_at for post in read(with_times("", "NA", "0"))} == {UNKNOWN_TIME}


def shape(posts):
    """Each comment's text with its parent's."""
    by_name = {post.name: post for post in posts}
    comments = [post for post in posts if post.is_comment]
    assert len({post.name for post in comments}) == len(comments)
    return {post.body: (above := by_name.get(post.parent)) and above.text for post in comments}


ONE, TWO = (f"https://www.reddit.com/r/town/comments/{thread}/a_title/" for thread in ("s", "t"))
LONG = "https://blog.example/" + "long-" * 40
TWO_THREADS = {"A": "One", "B": "A", "C": "Two", "D": "C"}
IMPLIED = {
    "replies that say Re:, with or without a parent": """\
id,reply_to,subject,text
1,,One,
2,1,Re: One,A
3,2,RE: Re: One,B
5,,Re: Two,C
4,,Two,
6,5,A new subject,D""",
    "a comment by kind, with its thread's number": """\
type,id,parent,thread,title,text
topic,1,,1,One,
comment,1,,1,,A
comment,2,1,1,,B
topic,2,,2,Two,
comment,3,,2,,C
comment,4,3,2,,D""",
    "threads by parents, in any order": """\
id,parent,title,text
4,3,,B
1,,One,
3,1,,A
2,,Two,
6,5,,D
5,2,,C""",
    "threads by Reddit's prefixes": """\
id,parent_id,post_title,body
a,t3_s,One,A
b,t1_a,One,B
c,t3_t,Two,C
d,t1_c,Two,D""",
    "threads by titles": """\
id,reply_to,video_title,text
a,,One,A
b,a,One,B
c,,Two,C
d,c,Two,D""",
    "threads by addresses": f"""\
id,parent,url,title,text
1,,{LONG}1#c1,One,A
2,1,{LONG}1#c2,One,B
1,,{LONG}2#c1,Two,C
2,1,{LONG}2#c2,Two,D""",
    "ids by Reddit's links": f"""\
permalink,parent_id,title,body
{ONE}a/,t3_s,One,A
{ONE}b/,t1_a,One,B
{TWO}c/,t3_t,Two,C
{TWO}d/,t1_c,Two,D""",
    "parents by paths": f"""\
url,comment_id,title,comment
{ONE},1,One,A
{ONE},1_1,One,B
{TWO},1,Two,C
{TWO},1_1,Two,D""",
    "parents by ancestors": """\
id,post_id,path,post_title,content
5,1,0.5,One,A
6,1,0.5.6,One,B
7,2,0.7,Two,C
8,2,0.7.8,Two,D""",
    "parents by post numbers": """\
id,topic_id,post_number,reply_to_post_number,title,raw
1,2,1,,One,
2,3,1,,Two,
3,2,2,,,A
4,3,2,1,,C
5,2,3,2,,B
6,3,3,2,,D""",
    "parents by random ids": """\
cid,video_id,title,text
Ug-x_A4,v,One,A
Ug-x_A4.9z_B-c,v,One,B
Ug_y-C4,w,Two,C
Ug_y-C4.9q-D,w,Two,D""",
    "openings by titles that replies lack": """\
id,parent,thread,title,text
11,,7,One,
12,11,7,,A
13,12,7,,B
15,0,8,Re: Two,C
14,0,8,Two,
16,15,8,AW: Two,D""",
    "openings by being no reply to the thread": """\
id,parent,thread,title,text
11,,7,One,
12,7,7,One,A
13,12,7,One,B
14,,8,Two,
15,8,8,Two,C
16,15,8,Two,D""",
    "threads in a prefixed column": """\
comment_ID,comment_post_ID,comment_parent,comment_content,headline
11,7,0,A,Re: One
12,7,11,B,Re: One
13,8,0,C,Two
14,8,13,D,Two""",
    "both kinds of row": """\
type,post_id,comment_id,parent_id,title,text
post,s,,,One,
comment,s,a,s,,A
comment,s,b,a,,B
post,t,,,Two,
comment,t,c,,,C
comment,t,d,c,,D""",
    "both kinds of column": """\
post_id,post_title,post_author,comment_id,comment_parent_id,comment_body
s,One,Op,a,,A
s,One,Op,b,a,B
t,Two,Op,c,,C
t,Two,Op,d,c,D""",
}


@pytest.mark.parametrize("how", IMPLIED)
def test_what_a_table_only_implies_is_worked_out(how):
    assert shape(read(IMPLIED[how])) == TWO_THREADS


@pytest.mark.parametrize(("parent", "comments"), [("1", 6), ("", 9), ("2", 9)])
def test_under_repeated_titles_a_root_opens_its_thread_only_if_all_else_hangs_from_it(
    parent, comments
):
    rows = [f"1,,{t},On {t},A\n2,1,{t},On {t},B\n3,{parent},{t},On {t},C" for t in "xyz"]
    posts = read("\n".join(["id,parent,thread,title,text", *rows]))
    assert sum(post.is_comment for post in posts) == comments


def test_a_comment_whose_id_is_its_threads_by_chance_stays_a_comment():
    posts = read("id,parent,thread,text\n1,,1,A\n2,1,1,B\n3,,2,C\n4,,3,D")
    assert shape(posts) == {"A": None, "B": "A", "C": None, "D": None}


def test_a_thread_that_0_4_0_overlooked_changes_no_comments_id():
    wordpress = read("comment_id,comment_post_id,parent,text\n5,7,0,A")
    disqus = read('[{"id": 5, "parent": null, "text": "A", "thread": {"id": 7}}]', "forum.json")
    assert {(p.id, p.thread_id) for p in wordpress + disqus} == {("5@forum", "7@forum")}


def test_replies_placed_by_paths_share_their_parents_thread_where_the_table_names_none():
    posts = read("id,path,text\na,1,A\nb,1_1,B\nc,1_1_1,C")
    assert shape(posts) == {"A": None, "B": "A", "C": "B"}
    assert {post.thread_id for post in posts} == {"forum@forum"}


def test_titled_comments_that_have_paths_and_no_ids_are_not_taken_for_opening_posts():
    posts = read("path,thread,title,comment\n1,7,One,A\n1_1,7,One,B")
    assert shape(posts) == {"A": "One", "B": "A"}


def test_a_loop_of_parents_is_one_thread():
    assert len({post.thread_id for post in read("id,parent,text\n1,2,A\n2,1,B\n3,2,C")}) == 1


COMMENTS = "id,post_id,parent_id,body\na,1,,A\nb,1,a,B\nc,2,,C\nd,2,c,D"


@pytest.mark.parametrize(
    "openings",
    ["id,title\n1,One\n2,Two", "post_id,post_title,subreddit,selftext\n1,One,town,\n2,Two,town,"],
)
def test_titles_may_come_from_a_second_table_and_never_from_another_forums(tmp_path, openings):
    Path("bikes_comments.csv").write_text(COMMENTS)
    Path("bikes_posts.csv").write_text(openings)
    Path("allotment_posts.csv").write_text("id,title\n1,Leeks")
    posts = [e.record for source in find_sources([tmp_path], PSEUDONYMS) for e in source.read()]
    assert shape(posts) == TWO_THREADS


def test_a_second_table_gives_its_titles_to_opening_posts_that_lack_them(tmp_path):
    Path("posts.csv").write_text("id,topic_id,post_number,reply_to,raw\n5,7,1,,Well?\n6,7,2,,A")
    Path("topics.csv").write_text("id,title\n7,One")
    posts = [e.record for source in find_sources([tmp_path], PSEUDONYMS) for e in source.read()]
    assert (len(posts), shape(posts)) == (2, {"A": "One\n\nWell?"})


def test_a_workbook_may_hold_both_tables_and_other_sheets(caplog):
    sheets = {"Notes": "Read me\nPlease", "Comments": COMMENTS, "Posts": "id,title\n1,One\n2,Two"}
    with pd.ExcelWriter("forum.xlsx") as workbook:
        for name, table in sheets.items():
            pd.read_csv(io.StringIO(table)).to_excel(workbook, sheet_name=name, index=False)
    sources = find_sources([Path("forum.xlsx")], PSEUDONYMS)
    assert shape([entry.record for source in sources for entry in source.read()]) == TWO_THREADS
    assert "Passing over forum.xlsx (Notes)" in caplog.text


@pytest.mark.parametrize(
    ("days", "is_time"),
    [
        ({"Posted": [1, 1]}, True),
        ({"Wann": [1, 2], "Joined": [3, 4], "Stand": [5, 5]}, True),
        ({"Scraped": [1, 2]}, False),
        ({"Wann": [1, 2], "Seit": [3, 4]}, False),
    ],
)
def test_a_workbooks_date_cells_are_the_time_unless_they_may_be_something_else(days, is_time):
    dates = {name: [pd.Timestamp(2024, 3, day) for day in each] for name, each in days.items()}
    table = pd.DataFrame({"id": [1, 2], "parent": "", "thread": "s", "text": "A"} | dates)
    table.to_excel(saved := io.BytesIO(), index=False)
    expected = datetime(2024, 3, 1, tzinfo=UTC) if is_time else UNKNOWN_TIME
    assert read(saved.getvalue(), "forum.xlsx")[0].created_at == expected


def test_parents_that_are_no_rows_id_are_pointed_out(caplog):
    read("id,parent,thread,text\n91,,7,A\n92,1,7,B\n93,2,7,C")
    assert "almost no parent is any row's id" in caplog.text


def bodies(*texts, **others):
    table = pd.DataFrame(
        {"id": range(1, len(texts) + 1), "parent": "", "thread": "s", "text": texts}
    )
    return read(table.assign(**others).to_csv(index=False))


@pytest.mark.parametrize(
    "text",
    [
        "&gt; It&#x27;s fine\n\nNo & never.",
        "&amp;gt; It's fine\n\nNo &amp;amp; never.",
        r"> It's fine\n\nNo & never.",
        str(b"> It's fine\n\nNo & never."),
        "&gt; It&#39;s fine<p>No &amp; never.",
        "<blockquote><p>It's fine</p></blockquote><p>No &amp; never.</p>",
        '[quote="Ann, post:2, topic:7"]\nIt\'s fine\n[/quote]\nNo & never.',
    ],
)
def test_a_quote_stays_a_quote_in_any_markup(text):
    assert bodies(text)[0].body == "> It's fine\n\nNo & never."


def test_tags_and_entities_that_people_typed_are_left_alone():
    texts = ["Wrap it in <p> and </p>.", "> Why?\n\nBecause.", "For & you type &amp;"]
    texts += [r"Look in C:\new", "b'cause it's 'fun'"]
    assert [post.body for post in bodies(*texts)] == texts


@pytest.mark.parametrize(
    "marks",
    [
        {"distinguished": ["moderator", None]},
        {"distinguished": None, "is_bot": ["WAHR", "FALSCH"]},
        {"comment.distinguished": False, "creator.bot_account": [True, False]},
        {"post_number": [2, 3], "post_type": [2.0, 1]},
    ],
)
def test_a_notice_is_known_in_a_table(marks):
    assert [post.is_notice for post in bodies("Locked.", "Why?", **marks)] == [True, False]


def test_spam_and_trash_count_as_removed():
    posts = bodies("A", "B", "C", "D", comment_approved=["1", "0", "spam", "Trash"])
    assert [(p.body, p.is_removed) for p in posts] == [("A", 0), ("B", 0), (None, 1), (None, 1)]


def test_an_exact_time_of_posting_wins_over_the_scrapers_own():
    posted = ["2024-03-05 10:10", "2024-06-29", "2 days ago"]
    posts = bodies("A", "B", "C", timestamp="2024-06-29 08:00", date_posted=posted)
    assert [f"{p.created_at:%m-%d %H}" for p in posts] == ["03-05 10", "06-29 08", "06-29 08"]


def test_an_author_beside_a_user_wrote_the_opening_post_that_each_row_repeats():
    posts = bodies("A", "B", author="Ann", user=["Bo", "Cy"], title="One", post_text="Well?")
    assert [p.author for p in posts] == [PSEUDONYMS.of(n, "forum") for n in ("Ann", "Bo", "Cy")]


def test_guests_who_share_the_user_0_are_told_apart_by_name():
    one, other = bodies("A", "B", author=0, author_name=["Ann", "Bo"])
    assert (one.author, other.author) == tuple(PSEUDONYMS.of(n, "forum") for n in ("Ann", "Bo"))


def test_numbers_that_a_spreadsheet_has_changed_are_mended_or_rejected():
    plain, decimal = bodies("A", "B", author=["11", "11.0"])
    assert plain.author == decimal.author
    _, rejection = bodies("A", "B", post_number=["1", "2e0"])
    assert "not a whole number" in rejection.cause
