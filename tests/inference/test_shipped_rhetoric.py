"""The shipped parser and stance model, on invented text."""

import json
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from rejoinder.domain.stance import IRRELEVANT
from rejoinder.domain.tagging import Turn
from rejoinder.domain.text import normalise
from rejoinder_inference.annotator import Annotator
from rejoinder_inference.runtimes.recording import RecordingRuntime
from rejoinder_inference.steps.encoding import TextEncoder

TITLE = "CMV: Cities should ban cars from their centres"
AGAINST = (
    "A ban would hurt disabled residents, because they depend on cars. "
    "If shops can't get deliveries, they will close."
)


@pytest.fixture(scope="module")
def tagger():
    return Annotator.load()


def top_level(tagger, text, title=TITLE):
    opening = Turn(title or "", tags=frozenset(), is_submission=True)
    return tagger.tag([opening, Turn(text, 0, title=title, is_top_level=True)])[1]


def units(tagger, text):
    return top_level(tagger, text).rhetoric.tree.units(normalise(text).text)


def test_a_plain_argument_gets_its_units_relations_and_position(tagger):
    rhetoric = top_level(tagger, AGAINST).rhetoric
    assert units(tagger, AGAINST) == [
        "A ban would hurt disabled residents,",
        "because they depend on cars.",
        "If shops can't get deliveries,",
        "they will close.",
    ]
    first, _, second = sorted(rhetoric.tree.joins, key=lambda join: join.split)
    assert first.relation in ("causal", "explanation")
    assert (first.nuclearity, second.relation, second.nuclearity) == ("NS", "contingency", "SN")
    assert (rhetoric.position, len(rhetoric.unit_stances)) == (("against", "against"), 4)


@pytest.mark.parametrize(
    "title", ["Where can I park near the centre?", "Photo of the old tram", "Weekly traffic thread"]
)
def test_a_title_that_makes_no_claim_gives_irrelevant(tagger, title):
    assert top_level(tagger, AGAINST, title).rhetoric.position == IRRELEVANT


def test_an_unknown_title_gives_no_position(tagger):
    assert top_level(tagger, AGAINST, title=None).rhetoric.position is None


def test_text_without_punctuation_is_segmented(tagger):
    found = units(tagger, "i stayed home because it was raining but my brother went anyway")
    assert found == ["i stayed home", "because it was raining", "but my brother went anyway"]


def test_a_quote_or_a_block_of_code_is_one_unit_and_a_list_item_starts_one(tagger):
    text = "> It rains, so we stay. We do.\n\n- eggs\n- milk\n\n```\nif a: b. Else c.\n```"
    expected = ["« It rains, so we stay. We do. »", "eggs", "milk", "if a: b. Else c."]
    assert units(tagger, text) == expected


def test_the_middle_of_the_longest_comment_is_parsed_like_its_ends(tagger):
    sentences = [f"We left at {n} because it was late." for n in range(280)]
    text = " ".join(sentences)
    assert len(text) > 9_500
    found = units(tagger, text)
    assert sum(unit == "because it was late." for unit in found) > 0.95 * len(sentences)


def test_every_token_of_a_long_text_has_its_own_state(tagger):
    for words in (254, 255, 477, 900):
        utterance = normalise(" ".join(str(n % 300) for n in range(words)))
        read = tagger.encoder.reader.read_whole(utterance).passage
        ids = [token for w, start, end in read.stretches for token in read.windows[w][start:end]]
        assert (
            ids
            == tagger.encoder.reader.tokenizer.encode(utterance.text, add_special_tokens=False).ids
        )
        assert read.windows[0] == tagger.encoder.reader.read((utterance,)).windows[0]
        assert max(map(len, read.windows)) == 256


def test_a_position_does_not_depend_on_the_batch_or_the_cache(tagger):
    texts = [AGAINST * 12, "No, I still think that a ban is right.", AGAINST, "You are wrong."]
    branch = [Turn(text, n - 1 if n else None, title=TITLE) for n, text in enumerate(texts)]
    together = tagger.tag(branch)
    uncached = Annotator(tagger.model, tagger.runtime, TextEncoder(tagger.model, tagger.runtime, 0))
    for n in range(1, len(texts)):
        above = [replace(turn, tags=together[i].tags) for i, turn in enumerate(branch[:n])]
        assert uncached.tag([*above, branch[n]]) == {n: together[n]}


def test_a_text_that_is_pasted_many_times_is_scored_once(tagger):
    runtime = RecordingRuntime(tagger.runtime)
    pasted = Annotator(tagger.model, runtime).tag([Turn(AGAINST, title=TITLE)] * 50)
    (nodes,) = (len(x[0]) for call, x in runtime.calls if call == "rst_lstm.score_nodes")
    assert nodes == len(pasted[0].rhetoric.tree.spans)
    assert len(set(pasted.values())) == 1


def test_parse_refuses_what_it_cannot_read(run, tmp_path):
    for content, cause in [(b" \n", "is empty"), (b"\xff", "not UTF-8"), (b"a " * 10**5, "longer")]:
        (tmp_path / "text").write_bytes(content)
        assert cause in run("parse", "text").error
    (tmp_path / "text").write_text("Yes.")
    assert json.loads(run("parse", "text", "--json").out)["joins"] == []


PIECES = [
    "🙂",
    "\u200b",
    *"<>[]()*_`#!\\\n \t«",
    "&#xD800;",
    "&#0;",
    "[PAD]",
    "http://xn--",
    "%ff",
    "    ",
    "1. ",
]


@example("<mailto:a@xn--a-rc4g.com>")  # punycode for a lone surrogate
@example(">" * 5000 + "[" * 5000)
@example("a\n\n" * 1000)
@example("\u200b\n\nYes.\n\n\u200b")
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_any_text_gets_tags_and_a_whole_tree(tagger, text):
    tagging = tagger.tag([Turn(text), Turn(text, 0, title=TITLE)])[1]
    assume(not tagging.unknown_language)
    assert all(0 <= p <= 1 for p in (*tagging.probabilities, tagging.responsiveness, tagging.risk))
    tree, said = tagging.rhetoric.tree, normalise(text).text
    assert (tree.edges[0], tree.edges[-1]) == (0, len(said))
    assert not said or all(start < end for start, end in pairwise(tree.edges))
    assert sorted(node.span for node in tree.top_down()) == sorted(tree.spans)
