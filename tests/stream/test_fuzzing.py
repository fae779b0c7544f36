"""Whatever a file holds, the store can take what is read from it."""

import json
from contextlib import suppress
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from rejoinder.errors import RejoinderError
from rejoinder_stream.kafka import messages
from rejoinder_stream.sources.files.discovery import find_sources
from tests.invented import PSEUDONYMS, dump_comment, ndjson
from tests.stream.test_tables import TABLE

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
SOUND = {
    "RC.ndjson": ndjson([dump_comment("a"), dump_comment("b", "a")]),
    "RC.json": json.dumps([dump_comment("a"), dump_comment("b", "a")], indent=1).encode(),
    "forum.csv": TABLE.encode(),
}
SPLICES = st.binary(max_size=4) | st.sampled_from([bytes([c]) for c in b'",;\n\r\0[]{}\\/.-9'])


def check(name, content):
    Path(name).write_bytes(content)
    with suppress(RejoinderError):
        for source in find_sources([Path(name)], PSEUDONYMS):
            for entry in source.read():
                # The workers' check of what a store can hold.
                decoded = messages.decode(messages.encode(entry.record, "secret")[1])
                assert (decoded.post or decoded.rejection) == entry.record


@given(st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3))
def test_any_values_in_a_record(changes):
    for name, record in (("RC.ndjson", dump_comment("a")), ("utterances.jsonl", UTTERANCE)):
        check(name, ndjson([record, record | changes]))


@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 9), SPLICES), max_size=4))
def test_any_damage_to_a_file(splices):
    for name, content in SOUND.items():
        for place, cut, added in splices:
            start = place % (len(content) + 1)
            content = content[:start] + added + content[start + cut :]
        check(name, content)
