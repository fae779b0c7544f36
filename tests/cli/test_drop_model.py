import time
from concurrent.futures import ThreadPoolExecutor

import rejoinder
from rejoinder.domain.post import UNKNOWN_TIME
from rejoinder.store.rollup import RollupChange
from rejoinder.store.writer import Store
from rejoinder_stream.pipeline.pipeline import Pipeline
from tests.invented import ContextHashTagger, all_views, comment, feed, select, submission

POSTS = [submission(), *(comment(name, minute=60 * n) for n, name in enumerate("abcde"))]


def test_an_earlier_models_results_go_and_the_views_stay(db, run):
    feed(db, POSTS, [comment("a", body=None)], alert_threshold=0.5)
    assert "is in use" in run("drop-model", "first", "--db", db).error
    feed(db, tagger=ContextHashTagger("second"))
    before, listed = all_views(db), run("drop-model", "--db", db).out.splitlines()
    assert [line.split()[:3:2] for line in listed[-2:]] == [["second", "5"], ["first", "5"]]

    assert "its 5 results" in run("drop-model", "first", "--db", db).out
    assert all_views(db) == before
    for table in ("taggings", "trees", "thread_hours", "subreddit_totals", "thresholds"):
        assert select(db, f"SELECT * FROM {table} WHERE model_version = 'first'") == []
    assert "has no model first" in run("drop-model", "first", "--db", db).error


def test_a_drop_that_is_cut_short_leaves_a_rollup_that_matches_what_is_left(db, monkeypatch):
    monkeypatch.setattr("rejoinder.store.old_models._RESULTS_A_TRANSACTION", 2)
    feed(db, POSTS)
    feed(db, tagger=ContextHashTagger("second"))
    with Store(db) as store:
        assert next(store.drop_model("first")) == 2
    with rejoinder.open(db) as reader:
        assert list(reader.rollup("town", version="first")["comments"]) == [1, 1, 1]


def test_a_comment_that_is_dated_during_a_drop_leaves_nothing_of_the_model(postgres, monkeypatch):
    feed(db := postgres.new_database(), [comment("a", created_at=UNKNOWN_TIME)])
    feed(db, tagger=ContextHashTagger("second"))
    apply = RollupChange.apply

    def drop_meanwhile(*arguments):
        monkeypatch.setattr(RollupChange, "apply", apply)
        drops.append(pool.submit(sum, other.drop_model("first")))
        while not (drops[0].done() or select(db, "SELECT pid FROM pg_locks WHERE NOT granted")):
            time.sleep(0.05)
        apply(*arguments)

    drops = []
    monkeypatch.setattr(RollupChange, "apply", drop_meanwhile)
    with Store(db) as store, Store(db) as other, ThreadPoolExecutor() as pool:
        Pipeline(store, ContextHashTagger("second")).record([comment("a")])
    assert drops[0].result() == 1
    for table in ("thread_hours", "subreddit_totals"):
        left = select(db, f"SELECT model_version, comments FROM {table}")
        assert left == [{"model_version": "second", "comments": 1}]
