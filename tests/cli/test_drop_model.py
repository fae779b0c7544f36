import rejoinder
from rejoinder.store.writer import Store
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
