import csv
import io
import json
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import rejoinder
from benchmarks.ppi_reference import LABELLED, invented
from rejoinder.analysis.evidence import Evidence, by_thread
from rejoinder.analysis.labels import Rating
from rejoinder.analysis.prediction_powered import corrected_mean
from rejoinder.domain.fingerprints import fingerprint
from rejoinder.estimates import estimate
from rejoinder.search import Search
from rejoinder.store.feedback import Feedback
from tests.invented import AsWritten, comment, feed, submission
from tests.simulated_labels import STRONG, coverage

DAY = 24 * 60


def test_intervals_cover_the_truth_though_the_taggers_bias_differs_between_the_sides():
    found = coverage(runs=250, threads=200, tagger=STRONG, is_uneven=True)
    assert 0.92 <= found["share"] <= 0.98
    assert 0.92 <= found["difference"] <= 0.98
    assert found["uncorrected"] < 0.5
    assert found["width"] < 0.75


def test_independent_comments_get_the_estimate_and_interval_of_ppi_python():
    label, predicted = invented()
    ids = pd.Series(range(len(label)))
    columns = {"thread_id": ids, "label": label, "predicted": predicted, "chance": 0.05}
    threads = by_thread(ids, pd.Series(1, ids), pd.Series(predicted))
    ours = corrected_mean(Evidence("hostile", threads, pd.DataFrame(columns)[:LABELLED]))
    # As benchmarks/ppi_reference.py prints them, from ppi-python 0.2.3.
    value, low, high = 0.26053509, 0.23919164, 0.28187855
    assert ours.value == pytest.approx(value, abs=1e-3)
    assert ours.high - ours.low == pytest.approx(high - low, rel=0.01)


def community(name, rude, day=0, threads=40):
    """Of each thread's five comments the model finds one hostile, and `rude` are."""
    for t in range(threads):
        thread = f"{name}{day}t{t}"
        yield submission(thread, subreddit=name)
        for n in range(5):
            body = f"0.5 {'Sarcasm' if n == 0 else 'Answer'} {'rude' if n < rude else 'kind'}"
            yield comment(f"{thread}c{n}", None, thread, day * DAY, subreddit=name, body=body)


def label(run, db, *options, fill, rows=None, separator=","):
    sheet = run("labels", "--sample", *options, "--seed", 1, "--db", db).out
    drawn = list(csv.DictReader(io.StringIO(sheet.removeprefix("\ufeff"))))
    filled = [row | fill("rude" in row["text"]) for row in drawn[:rows]] + drawn[rows or 10**6 :]
    with Path("ann.csv").open("w", newline="") as out:
        writer = csv.DictWriter(out, drawn[0], delimiter=separator)
        writer.writeheader()
        writer.writerows(filled)
    return drawn, run("labels", "--import", "ann.csv", "--db", db)


def yes_or_no(is_rude):
    return {"your_hostile": "Yes" if is_rude else "no"}


def estimated(run, db, *options, measure="hostile"):
    found = run("estimate", *options, "--measure", measure, "--db", db, "--json")
    return json.loads(found.out)["estimates"][0]


def test_a_labelled_sample_shows_a_difference_that_the_model_misses(db, run):
    feed(db, [*community("town", 1), *community("field", 3)], tagger=AsWritten())
    assert "Uncorrected" in run("compare", "town", "field", "--db", db).out
    assert "Uncorrected" in run("estimate", "--db", db).out

    def fill(is_rude):
        cells = ("ridicule, BAD", "0", "attack") if is_rude else ("none", "3", "none")
        return dict(zip(("your_tags", "your_responsiveness", "your_abuse"), cells, strict=True))

    drawn, imported = label(run, db, 400, fill=fill, separator=";")
    assert drawn[0]["parent"] == "Should the town build a bridge?"
    assert "400 of the 400 drawn" in imported.out
    found = json.loads(run("compare", "town", "field", "--db", db, "--json").out)["comparisons"]
    differences = {c["measure"]: c["difference"] for c in found if c["is_corrected"]}
    assert differences == pytest.approx(
        {"hostile": 0.4, "squabbling": 0.4, "abuse": 0.4, "responsiveness": -0.4}
        | {"warmth": 0, "Convergence": 0}
    )
    share = estimated(run, db, "field")
    assert (share["uncorrected"], share["value"]) == pytest.approx((0.2, 0.6))
    assert share["low"] < 0.6 < share["high"]
    assert run("labels", "--db", db).out.count("Ridicule") == 160
    assert "left to draw" in run("labels", "--sample", 1, "--db", db).error


def test_each_label_counts_by_its_chance_and_only_for_what_was_asked(tmp_path, run):
    db = tmp_path / "store.db"
    feed(db, [*community("town", 0), *community("field", 5)], tagger=AsWritten())
    label(run, db, 200, "--measure", "hostile", "--subreddit", "town", fill=yes_or_no)
    assert "50% of these comments had no chance" in estimated(run, db)["note"]
    # Only its first rows are filled in, which makes it a smaller sample.
    label(run, db, 100, "--measure", "hostile", "--subreddit", "field", fill=yes_or_no, rows=40)
    found = estimated(run, db)
    assert (found["labels"], found["is_corrected"]) == (240, True)
    assert found["value"] == pytest.approx(0.5, abs=0.01)
    assert not estimated(run, db, measure="warmth")["is_corrected"]


def test_labels_say_nothing_of_comments_that_came_after_the_draw(tmp_path, run):
    db = tmp_path / "store.db"
    feed(db, [*community("town", 1), *community("town", 1, day=2)], tagger=AsWritten())
    label(run, db, 100, "--measure", "hostile", fill=yes_or_no)
    feed(db, list(community("town", 5, day=3)), tagger=AsWritten())
    assert not estimated(run, db)["is_corrected"]
    assert estimated(run, db, "--until", "2024-03-03")["is_corrected"]
    feed(db, list(community("town", 5, day=1)), tagger=AsWritten())
    assert not estimated(run, db, "--until", "2024-03-03")["is_corrected"]


def test_the_audit_page_leads_through_the_sample_and_other_ratings_correct_nothing(db):
    feed(db, list(community("town", 1)), tagger=AsWritten())
    with rejoinder.open(db) as reader, closing(Feedback(db)) as feedback:
        feedback.rate(*(Rating(f"town0t{t}c1", "bo", frozenset({"BAD"}), 0) for t in range(40)))
        assert not estimate(reader.rollup("town"), "hostile", reader.sample()).is_corrected
        for name in feedback.draw(Search(), 30):
            assert f"t1_{reader.comments().next_to_rate(Search(), 'ann')}" == name
            feedback.rate(Rating(name[3:], "ann", frozenset(), 1))
        found = estimate(reader.rollup("town"), "hostile", reader.sample())
    assert (found.is_corrected, found.labels, found.value) == (True, 30, 0)
    assert found.high > 0.1


def test_a_split_inside_an_hour_gives_each_side_its_own_labels(db, run):
    said = {10: "0.5 kind", 30: "0.5 rude"}
    posts = [
        comment(f"t{t}m{minute}", thread=f"t{t}", minute=minute, body=body)
        for t in range(40)
        for minute, body in said.items()
    ]
    feed(db, posts, tagger=AsWritten())
    label(run, db, 80, "--measure", "hostile", fill=yes_or_no)
    options = "--split", "2024-03-01T12:30", "--measure", "hostile", "--db", db, "--json"
    (found,) = json.loads(run("compare", "town", *options).out)["comparisons"]
    sides = [(found[side]["labels"], found[side]["value"]) for side in ("first", "second")]
    assert sides == [(40, 0), (40, pytest.approx(1))]


def test_labels_that_adapted_the_stores_model_give_the_interval_of_the_labels_alone(db, run):
    bodies = [f"0.5 {n} {'rude Sarcasm' * (n % 2)}" for n in range(400)]
    posts = [comment(f"c{n}", thread=f"t{n}", body=body) for n, body in enumerate(bodies)]
    feed(db, posts, tagger=AsWritten())
    drawn, _ = label(run, db, 50, "--measure", "hostile", fill=yes_or_no)
    unseen = estimated(run, db)
    assert unseen["high"] - unseen["low"] < 0.17

    adapted = AsWritten("adapted")
    learned = frozenset(fingerprint(row["text"]) for row in drawn)
    adapted.card = replace(adapted.card, learned_from=learned)
    feed(db, tagger=adapted)
    found = estimated(run, db)
    assert found["value"] == pytest.approx(sum("rude" in row["text"] for row in drawn) / 50)
    assert found["high"] - found["low"] == pytest.approx(0.27, abs=0.02)
    assert "adapted the model" in found["note"]
