"""JSON in the shapes that sites and archivers give it."""

import json

import pytest

from rejoinder.domain.post import Rejection
from rejoinder.errors import RejoinderError
from tests.invented import PSEUDONYMS, dump_comment, dump_submission, ndjson
from tests.stream.test_tables import entries, read, shape


def listing(*things):
    children = [{"kind": "t3" if "title" in thing else "t1", "data": thing} for thing in things]
    return {"kind": "Listing", "data": {"children": children, "after": None}}


def said(text, **fields):
    return {"id": text.lower(), "text": text, "author": {"id": 4, "name": "Ann"}} | fields


def numbered(number, parent, text):
    ids = {"id": 90 + number, "topic_id": 2, "post_number": number, "reply_to_post_number": parent}
    return ids | {"username": "Ann", "cooked": f"<p>{text}</p>"}


def snippet(text, **fields):
    return {"id": text, "snippet": {"textOriginal": text, "authorDisplayName": "@Ann"} | fields}


A, C = (dump_comment(text.lower(), body=text, author="Ann") for text in "AC")
B = dump_comment("b", "a", body="B", author="Ann")
OPENING = dump_submission(title="One", poll_data={"options": [{"id": "1", "text": "Yes"}]})
TREE = [said("A", replies=[said("B")]), said("C", replies=[])]
MORE = {"kind": "more", "data": {"id": "z", "parent_id": "t3_s", "children": ["z"]}}

SHAPES = {
    "a thread from Reddit": [listing(OPENING), listing(A | {"replies": listing(B)}, C), MORE],
    "an envelope": {"status": "ok", "result": {"items": [C, B, A, OPENING]}},
    "comments in a submission": [OPENING | {"comments": TREE}],
    "comments beside a post": {
        "comments": TREE,
        "post": {"title": "One", "url": "https://x.example"},
    },
    "records by their ids": {
        "title": "One",
        "comments": {
            "c1": {"body": "A", "by": "Ann"},
            "c2": {"body": "B", "by": "Ann", "parent": "c1"},
            "c3": {"body": "C", "by": "Ann"},
        },
    },
    "a list under a title": {"title": "One", "url": "https://x.example", "items": TREE},
    "a list beside a status": {"message": "ok", "comments": [OPENING, A, B, C]},
    "no ids": {
        "title": "One",
        "comments": [
            {"body": "A", "user": "Ann", "replies": [{"body": "B", "user": "Ann"}]},
            {"body": "C", "user": "Ann"},
        ],
    },
    "children": {"id": 1, "title": "One", "text": None, "children": TREE},
    "a comment with its thread's number": {
        "id": 1,
        "title": "One",
        "comments": [said("A", id=1, replies=[said("B", id=2)]), said("C", id=3)],
    },
    "lists by other names": {
        "title": "One",
        "comment_forest": [said("A", replyList=[said("B")]), said("C")],
    },
    "text in styled runs": {
        "title": "One",
        "messages": [
            said("A"),
            said("B", repliesToId="a"),
            said("C") | {"text": ["", {"text": "C"}]},
        ],
    },
    "a thread inside each comment": [
        said(text, parent=parent, thread={"id": 7, "title": "One"})
        for text, parent in (("A", None), ("B", "a"), ("C", None))
    ],
    "replies with keys of their own": {
        "title": "One",
        "comments": [
            {"comment": "A", "posted_by": "Ann", "replies": [{"reply": "B", "by": "Ann"}]},
            {"comment": "C", "posted_by": "Ann"},
        ],
    },
    "comments on answers": {
        "question_id": 5100,
        "title": "One",
        "answers": [
            {"answer_id": 5101, "body": "A", "by": "Ann", "comments": [said("B", post_id=5101)]},
            {"answer_id": 5102, "question_id": 5100, "body": "C", "by": "Ann"},
        ],
    },
    "a post in each node": {
        "post": {"id": "s", "title": "One"},
        "replies": [{"post": said("A"), "replies": [{"post": said("B")}]}, {"post": said("C")}],
    },
    "a query's result": {
        "columns": ["id", "parent", "user", "text", "thread_title"],
        "rows": [
            [1, None, "Ann", "A", "One"],
            [2, 1, "Ann", "B", "One"],
            [3, 0, "Ann", "C", "One"],
        ],
    },
    "flat items": [
        {"id": 1, "title": "One", "type": "story", "kids": ["a", "c"]},
        *(said(text, parent=parent) for text, parent in (("A", 1), ("B", "a"), ("C", 1))),
    ],
    "a topic from Discourse": {
        "id": 2,
        "title": "One",
        "post_stream": {
            "posts": [
                numbered(1, None, ""),
                numbered(2, 1, "A"),
                numbered(3, 2, "B"),
                numbered(4, None, "C"),
            ]
        },
    },
    "views from Lemmy": {
        "comments": [
            {
                "comment": {
                    "id": n,
                    "content": text,
                    "path": path,
                    "post_id": 9,
                    "creator_id": "Ann",
                },
                "post": {"id": 9, "name": "One"},
            }
            for n, text, path in ((1, "A", "0.1"), (2, "B", "0.1.2"), (3, "C", "0.3"))
        ]
    },
    "threads from YouTube": {
        "videoTitle": "One",
        "items": [
            {
                "id": "A",
                "snippet": {"videoId": "v", "topLevelComment": snippet("A")},
                "replies": {"comments": [snippet("B", parentId="A")]},
            },
            {"id": "C", "snippet": {"videoId": "v", "topLevelComment": snippet("C")}},
        ],
    },
}


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("how", SHAPES)
def test_json_of_any_common_shape_gives_its_comments_with_their_parents(how, indent):
    posts = read(json.dumps(SHAPES[how], indent=indent), "saved.json")
    assert shape(posts) == {"A": "One", "B": "A", "C": "One"}
    assert {p.author for p in posts if p.is_comment} == {PSEUDONYMS.of("Ann", posts[0].site)}


def test_a_thread_on_each_line_resumes_inside_a_line_and_a_bad_line_costs_only_itself():
    content = ndjson([b"{cut", dump_submission(comments=TREE)])
    bad, *whole = entries(content, "threads.jsonl")
    assert (bad.record.cause, len(whole)) == ("not valid JSON", 4)
    assert entries(content, "threads.jsonl", after=whole[1].position) == whole[2:]


def test_a_reply_whose_text_has_an_unknown_key_is_rejected_with_its_keys():
    replies = [{"nr": 2, "worte": "Who is to pay for it?", "replies": []}, MORE]
    comments, users = [said("A", replies=replies)], [{"bio": "I am no reply"}]
    content = json.dumps(
        {"post": {"id": "s", "title": "One"}, "comments": comments, "users": users}
    )
    (rejection,) = (each for each in read(content, "saved.json") if isinstance(each, Rejection))
    assert "Its columns are: nr, worte" in rejection.cause
    assert (
        shape(read(content, "saved.json", columns=["text=worte"]))["Who is to pay for it?"] == "A"
    )


def test_a_deleted_reply_that_names_its_post_is_not_that_post():
    gone = {"id": 5002, "deleted": True, "post": {"id": 7001}, "replies": [said("B")]}
    thread = {"id": 7001, "title": "One", "text": "Well?", "comments": [gone]}
    opening, deleted, reply = read(json.dumps(thread), "saved.json")
    assert (opening.body, deleted.source_id, reply.parent) == ("Well?", "5002", deleted.name)


def test_on_reddit_a_reply_finds_its_parent_whichever_of_them_lacks_an_id():
    branch = said("A", replies=[said("B", id=None, replies=[said("C")])])
    posts = read(json.dumps([OPENING | {"comments": [branch]}]), "saved.json")
    assert shape(posts) == {"A": "One", "B": "A", "C": "B"}


def test_a_community_beside_a_post_is_no_post():
    view = {"post": {"id": 9, "name": "One"}, "community": {"id": 9, "title": "Our town"}}
    assert [post.title for post in read(json.dumps({"posts": [view]}), "saved.json")] == ["One"]


def test_a_comment_with_comments_below_it_is_no_opening_post():
    saved = [{"comment_id": 1, "text": "A", "comments": [{"comment_id": 2, "text": "B"}]}]
    posts = read(json.dumps(saved), "saved.json")
    assert shape(posts) == {"A": None, "B": "A"}
    assert [post.id for post in posts] == ["1@saved", "2@saved"]


@pytest.mark.parametrize(
    ("own_text", "above_b"), [("", "One\n\nA"), ("A", "One\n\nA"), ("Well?", "A")]
)
def test_a_post_with_its_threads_id_opens_it_unless_the_thread_has_another_text(own_text, above_b):
    posts = [said("A", id=4071, replies=[said("B")])]
    thread = {"id": 4071, "title": "One", "text": own_text, "posts": posts}
    assert shape(read(json.dumps(thread), "saved.json"))["B"] == above_b


def test_a_reply_to_a_comment_that_is_only_a_placeholder_keeps_its_parent():
    thread = {"title": "One", "comments": [{"id": "a", "replies": [said("B")]}]}
    _, placeholder, reply = read(json.dumps(thread), "saved.json")
    assert reply.parent == placeholder.name


def test_a_deep_branch_and_a_document_larger_than_a_dumps_record_are_read():
    branch = said("End")
    for depth in range(300):
        branch = said("Long " * 3000, id=depth + 1, replies=[branch])
    posts = read(json.dumps({"title": "One", "comments": [branch]}), "saved.json")
    assert (len(posts), any(isinstance(post, Rejection) for post in posts)) == (302, False)


def test_unknown_keys_are_listed_and_can_be_named():
    content = json.dumps({"daten": [{"nr": 1, "auf": None, "worte": "A"}]})
    with pytest.raises(RejoinderError, match="Its columns are: nr, auf, worte"):
        read(content, "saved.json")
    (post,) = read(content, "saved.json", columns=["id=nr", "parent=auf", "text=worte"])
    assert post.body == "A"
