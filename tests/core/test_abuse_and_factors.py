"""Abuse and the factors of responsiveness, from a tagger to the views, trends and exports."""

from dataclasses import replace
from datetime import timedelta

import pandas as pd
import pytest

import rejoinder
from rejoinder import trends
from rejoinder.comparison import compare
from rejoinder.search import Search
from tests.invented import START, AsWritten, comment, comments_in, feed, select, submission

COLUMNS = ["responsiveness", "relevance", "novelty", "substance", "abuse", "abuse_score"]
POSTS = [
    submission(),
    comment("calm", body="0.8 Positive"),
    comment("polite", "calm", body="0.2 Positive Convergence Answer hate"),
    comment("orphan", "missing", body="0.3 threat"),
    comment("bot", body="0.3 attack", is_notice=True),
]


class Older(AsWritten):
    def judge(self, turn, context):
        unaware = super().judge(replace(turn, text=turn.text.removesuffix("hate")), context)
        return replace(unaware, factors=None, abuse=None, abuse_score=None)


def results(db):
    return {name: [row[column] for column in COLUMNS] for name, row in comments_in(db).items()}


def test_a_retag_fills_the_columns_that_an_older_model_left_unknown(db, run):
    feed(db, POSTS, tagger=Older())
    assert results(db)["polite"] == [0.2, None, None, None, None, None]
    hours = "SELECT abuse, abuse_checked, warmth, convergence FROM hourly_trends"
    assert [tuple(row.values()) for row in select(db, hours)] == [(None, 0, 0.5, 0.25)]
    with rejoinder.open(db) as reader:
        assert trends.trend(reader.rollup("town"), "abuse", "day").empty

    feed(db, tagger=AsWritten("second"))
    assert results(db) == {
        "calm": [0.8, 1, 1, 0.8, None, 0.1],
        "polite": [0.2, 1, 1, 0.2, "hate", 0.9],
        "orphan": [None, None, None, None, "threat", 0.9],
        "bot": [None] * 6,
    }
    assert [tuple(row.values()) for row in select(db, hours)] == [(2 / 3, 3, 0.25, 0)]
    assert run("export", "abuse.csv", "--db", db, "--tag", "Hate").status == 0
    assert pd.read_csv("abuse.csv")[COLUMNS].to_numpy().tolist() == [results(db)["polite"]]


def test_a_comment_that_kept_an_older_models_result_is_not_counted_as_free_of_abuse(db):
    later = comment("later", minute=120, body="0.1 attack")
    gone = [replace(post, body=None) for post in POSTS[1:]]
    feed(db, [*POSTS, later], gone, tagger=Older())
    feed(db, tagger=AsWritten("second"))
    with rejoinder.open(db) as reader:
        rollup = reader.rollup("town").sort_values("hour")
    assert trends.overall(rollup, "abuse")[["value", "comments"]].to_numpy().tolist() == [[1, 1]]
    found = compare(rollup[:1], rollup[1:], "attack")
    assert (found.first.value, found.second.value, found.difference) == (None, 1, None)


def test_a_reply_keeps_its_factors_when_its_parent_is_deleted(db):
    edit = comment("polite", "calm", body="0.9 Answer", edited_at=9)
    feed(db, POSTS, [comment("calm", body=None)], [edit], tagger=AsWritten())
    assert results(db)["polite"] == [0.2, 1, 1, 0.2, None, 0.1]


@pytest.mark.parametrize(("minute", "is_notice"), [(3, False), (600, False), (3, True)])
def test_abuse_anywhere_in_a_branch_keeps_it_out_of_best(db, minute, is_notice):
    good = [comment(*names, body="0.9 Answer") for names in ("a", "ba", "cb")]
    last = comment("d", "a", minute=minute, body="0.9 Positive hate", is_notice=is_notice)
    feed(db, [submission(), *good, last], tagger=AsWritten())
    with rejoinder.open(db) as reader:
        best = reader.comments().exchanges(Search(before=START + timedelta(hours=1)))
    assert len(best) == is_notice


def test_a_search_finds_abuse_and_the_replies_to_it(db):
    feed(db, [*POSTS, comment("reply", "polite", body="0.5")], tagger=AsWritten())
    with rejoinder.open(db) as reader:
        for search, expected in [
            (Search(tag="abuse"), {"polite", "orphan"}),
            (Search(tag="threat"), {"orphan"}),
            (Search(tag="warmth"), {"calm"}),
            (Search(parent_tag="abuse"), {"reply"}),
        ]:
            assert {name[3:] for name in reader.comments().search(search)["name"]} == expected
