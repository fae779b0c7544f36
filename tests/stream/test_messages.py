import json

import pytest

from rejoinder.domain.post import UNKNOWN_TIME, Rejection
from rejoinder_stream.kafka.messages import decode, encode
from rejoinder_stream.sources.fields import UnreadableError
from tests.invented import comment, submission

# As workers of every later release must still read it.
SCHEMA_1 = {
    "schema": 1,
    "secret": "f00d",
    "post": {
        "name": "t1_a",
        "parent": "t3_s",
        "thread_id": "s",
        "subreddit": "town",
        "created_at": "2024-03-01T12:01:00Z",
        "author": "u_a",
        "title": None,
        "body": "The words of a.",
        "is_notice": False,
        "edited_at": 0,
        "retrieved_at": 0,
    },
}


def test_a_post_travels_as_schema_1_keyed_by_its_thread():
    key, value = encode(comment("a"), "f00d")
    sent = json.loads(value)
    assert (key, sent["schema"]) == (b"s", 1)
    assert sent["post"].items() >= SCHEMA_1["post"].items()
    assert decode(value).post == decode(json.dumps(SCHEMA_1).encode()).post == comment("a")


def test_another_sites_post_travels_whole():
    post = comment("a" * 128, site="x.example", created_at=UNKNOWN_TIME, url="https://x.example/a")
    assert decode(encode(post, "f00d")[1]).post == post


def test_tombstones_and_rejections_travel_too():
    deleted, rejection = (
        submission(body=None, author=None),
        Rejection("RC.zst", 3, "not valid JSON"),
    )
    assert decode(encode(deleted, "f00d")[1]).post == deleted
    assert decode(encode(rejection, "f00d")[1]).rejection == rejection


@pytest.mark.parametrize(
    "change",
    [
        {"body": "a\0b"},
        {"body": "\ud800"},
        {"body": "a" * 100_001},
        {"name": "a"},
        {"name": "t1_" + "a" * 9000},
        {"subreddit": "\0"},
        {"parent": None},
        {"created_at": "2024-03-01T12:01:00"},
        {"created_at": "0001-01-01T00:00:00Z"},
        {"edited_at": 2**70},
        {"is_notice": "no"},
        {"site": "\0"},
        {"url": "javascript:alert(1)", "source_id": "a"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_nothing_that_the_store_would_refuse_gets_through(change):
    with pytest.raises(UnreadableError):
        decode(json.dumps(SCHEMA_1 | {"post": SCHEMA_1["post"] | change}).encode())
