import json
from contextlib import closing
from pathlib import Path

import pytest

import rejoinder
from rejoinder.analysis.audit import agreement, between_raters
from rejoinder.analysis.labels import Rating
from rejoinder.domain.model_card import Quality
from rejoinder.search import Search
from rejoinder.store.feedback import Feedback
from tests.invented import comment, feed, submission


def ratings(rater, sarcastic, scores=(None,) * 10):
    tags = [frozenset({"Sarcasm"} if n in sarcastic else ()) for n in range(10)]
    return [Rating(f"c{n}", rater, tags[n], score) for n, score in enumerate(scores)]


def test_raters_agreement_is_cohens_kappa_and_spearmans_correlation():
    ann, bo = ratings("ann", range(4), range(10)), ratings("bo", range(1, 6), range(10, 0, -1))
    found = between_raters([*bo, *ann, Rating("alone", "ann", frozenset({"BAD"}), 1)])
    # They agree on 7 of 10, and by chance would on 0.4 * 0.5 + 0.6 * 0.5.
    assert (found.comments, found.kappa, found.responsiveness) == pytest.approx((10, 0.4, -1))
    assert found.tags["Sarcasm"] == Quality(labelled=4, given=5, agreed=3)
    assert (agreement([]).kappa, agreement([]).responsiveness) == (None, None)


def test_raters_meet_the_comments_in_one_order_and_their_consensus_is_printed(db, run):
    feed(db, [submission(), *(comment(f"c{n}", minute=n) for n in range(10))])
    met = {"ann": [], "bo": []}
    with rejoinder.open(db) as reader, closing(Feedback(db)) as feedback:
        for rater, tags in (("ann", {"Answer", "BAD"}), ("bo", {"Answer"})):
            while comment_id := reader.comments().next_to_rate(Search(), rater):
                met[rater].append(comment_id)
                feedback.rate(Rating(comment_id, rater, frozenset(tags), len(tags)))
    assert met["ann"] == met["bo"] != sorted(met["ann"])

    assert run("labels", "--db", db).out.splitlines()[1] == "c0,Answer,BAD,1,2"


def test_the_printed_ratings_can_be_evaluated(run):
    feed(db := "rejoinder.db", [submission(), *(comment(f"c{n}") for n in range(10))])
    with closing(Feedback(db)) as feedback:
        feedback.rate(*ratings("ann", range(10)))
    Path("labels.csv").write_text(run("labels").out)
    options = "--db", db, "--device", "cpu", "--json"
    report = json.loads(run("evaluate", "tagger", "labels.csv", *options).out)
    assert [corpus["tags"]["Sarcasm"]["examples"] for corpus in report["corpora"].values()] == [10]
