"""Whatever a file holds, the store can take what is read, and damage costs only its place."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rejoinder.domain.post import Post
from rejoinder.errors import RejoinderError
from rejoinder_stream.kafka import messages
from rejoinder_stream.sources.files.discovery import find_sources
from tests.invented import PSEUDONYMS, dump_comment, ndjson
from tests.stream.test_nested import SHAPES
from tests.stream.test_tables import IMPLIED, TABLE

ODD = [
    "",
    "t1_",
    "t3_",
    "\0",
    "\ud800",
    "1e999",
    "nan",
    "-1",
    "0001-01-01T00:00+23:00",
    "[deleted]",
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(ODD) | st.text(),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=3,
)
UTTERANCE = {
    "id": "a",
    "root": "s",
    "reply-to": "s",
    "user": "u",
    "text": "x",
    "timestamp": 9,
    "meta": {},
}
KEYS = [*dump_comment("a"), *UTTERANCE, "title", "selftext", "edited", "_meta", "retrieved_on"]
KEYS += ["comments", "replies", "data", "post", "permalink", "path", "post_number", "site"]
SOUND = {
    "RC.ndjson": ndjson([dump_comment("a"), dump_comment("b", "a")]),
    "RC.json": json.dumps([dump_comment("a"), dump_comment("b", "a")], indent=1).encode(),
    "forum.csv": TABLE.encode(),
    **{f"implied{n}.csv": table.encode() for n, table in enumerate(IMPLIED.values())},
    **{f"nested{n}.json": json.dumps(shape).encode() for n, shape in enumerate(SHAPES.values())},
}
SPLICES = st.binary(max_size=4) | st.sampled_from([bytes([c]) for c in b'",;\n\r\0[]{}\\/.-9'])


def posts_in(name, content):
    Path(name).write_bytes(content)
    sources = find_sources([Path(name)], PSEUDONYMS)
    records = [entry.record for source in sources for entry in source.read()]
    for record in records:
        # The workers' check of what a store can hold.
        decoded = messages.decode(messages.encode(record, "secret")[1])
        assert (decoded.post or decoded.rejection) == record
    return [record for record in records if isinstance(record, Post)]


@given(st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3))
def test_any_values_in_a_record_cost_at_most_that_record(changes):
    flat = {key: value for key, value in changes.items() if key not in ("comments", "replies")}
    for name, record in (("RC.ndjson", dump_comment("a")), ("utterances.jsonl", UTTERANCE)):
        assert posts_in(name, ndjson([record, record | flat]))[0].id.startswith("a")
    # Nested records are a table, which is understood as a whole, so one may have it refused.
    nested = [{"title": "A bridge", "comments": [{"id": "a", "text": "x"} | changes]} | changes]
    with suppress(RejoinderError):
        posts_in("saved.json", json.dumps(nested).encode())


@pytest.mark.parametrize("name", SOUND)
def test_the_files_that_are_damaged_below_are_read_when_whole(name):
    assert len(posts_in(name, SOUND[name])) >= 2


def damaged(content, splices):
    for place, cut, added in splices:
        start = place % (len(content) + 1)
        content = content[:start] + added + content[start + cut :]
    return content


DAMAGE = st.lists(
    st.tuples(st.integers(0, 900), st.integers(0, 9), SPLICES), min_size=1, max_size=4
)
LINES = {
    "RC.ndjson": ndjson([dump_comment(name) for name in "abc"]).splitlines(),
    "forum.csv": [b"id,parent,thread,text\na,,s,Yes", b"b,a,s,No and never", b"c,b,s,Why?"],
}


@given(st.sampled_from(list(LINES)), DAMAGE)
def test_damage_to_one_line_spares_the_posts_before_it(name, splices):
    *before, last = LINES[name]
    whole = posts_in(name, b"\n".join(LINES[name]))
    found = posts_in(name, b"\n".join([*before, damaged(last, splices)]))
    assert [(p.source_id, p.body) for p in found[:2]] == [(p.source_id, p.body) for p in whole[:2]]


def test_any_damage_to_a_file_gives_storable_posts_or_a_refusal_and_many_are_still_read():
    were_read = []

    @settings(max_examples=300)
    @given(st.sampled_from(list(SOUND)), DAMAGE)
    def read_damaged(name, splices):
        try:
            were_read.append(bool(posts_in(name, damaged(SOUND[name], splices))))
        except RejoinderError:
            were_read.append(False)

    read_damaged()
    assert sum(were_read) > len(were_read) / 8  # a damaged header or bracket costs the whole file
