from datetime import timedelta

import pytest

import rejoinder
from rejoinder.search import Search
from tests.invented import START, AsWritten, comment, feed, submission


@pytest.fixture
def comments(db):
    posts = [
        submission(),
        comment("a", body="0.9 CriticalQuestion 100% ÉCOLE"),
        comment("b", "a", minute=2, body="0.8 Answer 100 x"),
        comment("c", "b", minute=3, body="0.7 Convergence a_b"),
        comment("d", minute=4, body="0.9 CriticalQuestion axb"),
        comment("e", "d", minute=5, body="0.9 Answer"),
        comment("f", "d", minute=6, body="0.9 Sarcasm"),
        comment("removed", minute=7, body=None, is_removed=True),
        comment("deleted", minute=8, body=None),
    ]
    feed(db, posts, tagger=AsWritten())
    with rejoinder.open(db) as reader:
        yield reader.comments()


def test_a_search_takes_its_text_as_written_and_in_any_case(comments):
    for search, expected in [
        (Search(text="100%"), "a"),
        (Search(text="A_B"), "c"),
        (Search(text="école"), "a"),
        (Search(text="'; --\0"), ""),
        (Search(tag="hostile"), "f"),
        (Search(tag="answer", parent_tag="CriticalQuestion", subreddits=("TOWN",)), "e b"),
        (Search(since=START + timedelta(minutes=2), before=START + timedelta(minutes=4)), "c b"),
        (Search(is_removed=True), "removed"),
    ]:
        assert " ".join(name[3:] for name in comments.search(search)["name"]) == expected, search


def test_moves_count_pairs_against_all_replies(comments):
    moves = comments.moves(Search()).set_index(["parent_tag", "reply_tag"])
    assert list(moves.loc["CriticalQuestion", "Answer"]) == pytest.approx(
        [2, 2 / 3, (2 / 3) / (2 / 4)]
    )
    assert len(moves) == 3
    assert comments.moves(Search(thread_id="none")).empty


def test_the_best_exchanges_have_no_hostile_tone(comments):
    (best,) = comments.exchanges(Search()).to_dict("records")
    assert (best["branch"], best["converging"], best["responsiveness"]) == (
        "t1_a",
        1,
        pytest.approx(0.8),
    )


def test_a_chain_is_the_nearest_ancestors_oldest_first(comments):
    assert list(comments.chain("t1_c", 9)["name"]) == ["t3_s", "t1_a", "t1_b", "t1_c"]
    assert list(comments.chain("t1_c", 2)["name"]) == ["t1_b", "t1_c"]
