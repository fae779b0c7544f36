"""Claim, annotate, commit: what may happen while the model is at work."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta

import pytest

from rejoinder.errors import OutageError, RejoinderError
from rejoinder.settings import Settings
from rejoinder.store import leases
from rejoinder.store.erasure import Purge
from rejoinder.store.versions import ModelOrigin
from rejoinder.store.writer import Store
from rejoinder_inference.annotator import Annotator
from rejoinder_stream.pipeline import annotate
from rejoinder_stream.pipeline.live import LivePipeline
from rejoinder_stream.pipeline.pipeline import Pipeline
from rejoinder_stream.pipeline.stats import SET_ASIDE
from tests.invented import (
    RETAG,
    ContextHashTagger,
    all_views,
    comment,
    comments_in,
    feed,
    select,
    submission,
)
from tests.old_stores import store_in_format

POISON = "A remark that breaks the model."


def chain(length, thread="s"):
    names = [f"{thread}{n}" for n in range(length)]
    parents = [None, *names]
    return [submission(thread), *(comment(n, parents[i], thread) for i, n in enumerate(names))]


class Meanwhile(ContextHashTagger):
    """Lets something happen while it tags its first batch."""

    def __init__(self, happen):
        super().__init__(context_size=2)
        self.to_happen = [happen]

    def tag(self, turns):
        while self.to_happen:
            self.to_happen.pop()()
        return super().tag(turns)


class Choking(ContextHashTagger):
    def __init__(self, error, on=POISON):
        super().__init__(context_size=2)
        self.error, self.on = error, on

    def tag(self, turns):
        if any(self.on in turn.text for turn in turns):
            raise self.error
        return super().tag(turns)


def recorded(db, posts):
    with Store(db) as store:
        Pipeline(store, ContextHashTagger()).record(posts)


def sound():
    return ContextHashTagger(context_size=2)


@pytest.mark.parametrize(
    "change",
    [
        comment("s2", "s1", body="Edited meanwhile.", edited_at=5),
        comment("s0", body="An ancestor, edited meanwhile.", edited_at=5),
        comment("missing"),
        submission(title="Another title", retrieved_at=5),
    ],
    ids=["an edit", "an ancestor's edit", "a late parent", "a new title"],
)
@pytest.mark.parametrize("is_tagged_meanwhile", [False, True])
def test_a_change_while_the_model_works_is_not_overwritten(new_db, change, is_tagged_meanwhile):
    db, calm = new_db(), new_db()
    earlier, later = chain(5)[:3], [*chain(5)[3:], comment("orphan", "missing")]
    feed(calm, [*earlier, *later, change], tagger=sound())
    feed(db, earlier, tagger=sound())

    def happen():
        with Store(db) as store:
            other = Pipeline(store, sound())
            other.record([change])
            if is_tagged_meanwhile:
                other.tag_due()

    recorded(db, later)
    feed(db, tagger=Meanwhile(happen))
    assert all_views(db) == all_views(calm)


def test_a_replay_keeps_its_new_posts_from_other_workers_and_sees_their_edits(new_db):
    db, calm = new_db(), new_db()
    edit = comment("s1", "s0", body="Edited meanwhile.", edited_at=5)
    feed(calm, [*chain(4), edit], tagger=sound())
    taken = []

    def happen():
        with Store(db) as store:
            other = Pipeline(store, sound())
            taken.append(other.tag_batch())
            other.record([edit])

    feed(db, chain(4), tagger=Meanwhile(happen), at_once=True)
    assert (taken, all_views(db)) == ([False], all_views(calm))


def test_a_post_that_is_purged_while_the_model_works_leaves_nothing_of_its_text(db):
    def purge():
        with Store(db) as store:
            store.erasure().run(Purge(authors=["u_s1"]), dry_run=False)

    feed(db, chain(2), tagger=Meanwhile(purge))
    assert select(db, "SELECT name FROM trees") == [{"name": "t1_s0"}]
    assert select(db, "SELECT name FROM posts WHERE is_due") == []


def test_a_copy_that_changes_nothing_wastes_no_work(db):
    again = [replace(post, retrieved_at=9) for post in chain(3)]
    tagger = Meanwhile(lambda: recorded(db, again))
    feed(db, chain(3), tagger=tagger)
    assert len(tagger.tagged) == 3


def test_workers_share_a_backlog_of_deep_threads_and_tag_nothing_twice(db):
    recorded(db, [post for thread in range(64) for post in chain(4, f"t{thread}x")])
    all_at_work = threading.Barrier(4, timeout=60)
    taggers = [Meanwhile(all_at_work.wait) for _ in range(4)]

    def work(tagger):
        with Store(db) as store:
            Pipeline(store, tagger, batch_size=64).finish()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, taggers))
    assert not all_at_work.broken
    assert sum(len(tagger.tagged) for tagger in taggers) == len(comments_in(db)) == 256


def test_a_slow_model_keeps_its_lease(db, monkeypatch):
    monkeypatch.setattr(annotate, "LEASE", timedelta(seconds=0.03))
    renew, renewed = leases.Leases.renew, threading.Event()

    def renew_for_long(*arguments):
        monkeypatch.setattr(leases, "LEASE", timedelta(hours=1))
        renew(*arguments)
        renewed.set()

    def try_to_take_over():
        assert renewed.wait(60)
        with Store(db) as store:
            taken.append(Pipeline(store, sound()).tag_batch())

    monkeypatch.setattr(leases, "LEASE", timedelta(0))
    monkeypatch.setattr(leases.Leases, "renew", renew_for_long)
    taken = []
    feed(db, chain(2), tagger=Meanwhile(try_to_take_over))
    assert taken == [False]


def claim_and_die(db):
    with Store(db) as store, store.transaction() as transaction:
        return transaction.leases.claim(None, 256)


def test_a_run_sees_through_the_posts_that_a_killed_one_had_claimed(db, monkeypatch):
    monkeypatch.setattr(leases, "LEASE", timedelta(seconds=1.5))
    recorded(db, chain(3))
    assert len(claim_and_die(db)) == 4
    assert feed(db).tagged == 3


def test_a_post_that_kills_the_process_each_time_is_set_aside(db, monkeypatch, run):
    monkeypatch.setattr(leases, "LEASE", timedelta(0))
    feed(db, [submission()])
    recorded(db, chain(2))
    for _ in range(5):
        claim_and_die(db)
    feed(db)
    assert list(comments_in(db)) == ["s1"]
    assert "1: the process ended" in run("status", "--db", db).out


def poisoned():
    posts = [*chain(6), *chain(30, "t"), *(comment(f"c{n}") for n in range(30))]
    return [replace(post, body=POISON) if post.id == "s2" else post for post in posts]


def test_a_post_on_which_the_model_raises_is_set_aside_until_retag(new_db, run, monkeypatch):
    db, calm = new_db(), new_db()
    stats = feed(db, poisoned(), tagger=Choking(IndexError("position 513 is out of range")))
    assert (stats.tagged, stats.skipped[SET_ASIDE], "s2" in comments_in(db)) == (65, 1, False)
    assert (comments_in(db)["s3"]["depth"], comments_in(db)["s3"]["responsiveness"]) == (3, None)
    status = json.loads(run("status", "--db", db, "--json").out)
    assert status["set_aside"] == {"IndexError: position 513 is out of range": 1}
    assert status["due"] == 0

    for tagger, said in (
        (Choking(IndexError()), "The model fails on 1 post."),
        (sound(), "The views show model first."),
    ):
        monkeypatch.setattr(Annotator, "load", lambda *_, tagger=tagger: tagger)
        assert said in run("retag", "--db", db).out
    feed(calm, poisoned(), tagger=sound())
    assert all_views(db) == all_views(calm)
    assert "Set aside" not in run("status", "--db", db).out


def test_an_edit_gives_a_post_that_was_set_aside_another_try(db):
    posts, tagger = [submission(), comment("a", body=POISON)], Choking(ValueError())
    feed(db, posts, posts, tagger=tagger)
    assert select(db, "SELECT failure FROM posts WHERE name = 't1_a'") == [
        {"failure": "ValueError"}
    ]
    feed(db, [comment("a", edited_at=5)], tagger=tagger)
    assert list(comments_in(db)) == ["a"]


def test_a_cause_that_quotes_its_post_is_not_stored(db):
    feed(db, [comment("a", body=POISON)], tagger=Choking(KeyError(f"no token {POISON[2:20]}")))
    assert select(db, "SELECT failure FROM posts") == [{"failure": "KeyError"}]


@pytest.mark.parametrize(
    "tagger",
    [Choking(OutageError("Triton is down.")), Choking(RuntimeError("out of memory"), on="")],
    ids=["an outage", "a model that fails on any text"],
)
def test_no_post_is_set_aside_for_a_fault_that_is_not_its_own(db, tagger):
    recorded(db, [submission(), comment("a", body=POISON)])
    with Store(db) as store:
        for _ in range(8):
            with pytest.raises(OutageError, match=str(tagger.error)):
                Pipeline(store, tagger).tag_due()
    assert feed(db).tagged == 1


OWN = ModelOrigin()


@pytest.mark.parametrize(
    ("first", "second", "takes_over"),
    [
        (ModelOrigin("0.4.0"), OWN, False),
        (OWN, ModelOrigin("0.4.0"), False),
        (OWN, OWN, False),
        (ModelOrigin("0.10.0"), ModelOrigin("0.9.0"), False),
        (ModelOrigin("0.9.0"), ModelOrigin("0.10.0"), True),
        (ModelOrigin("0.4.0"), RETAG, True),
    ],
)
def test_only_retag_or_an_upgrade_changes_a_stores_model(first, second, takes_over):
    feed("run.db", chain(1), origin=first)
    if takes_over:
        feed("run.db", tagger=ContextHashTagger("second"), origin=second)
    else:
        with pytest.raises(RejoinderError, match="rejoinder retag"):
            feed("run.db", tagger=ContextHashTagger("second"), origin=second)
    assert comments_in("run.db")["s0"]["model_version"] == ("second" if takes_over else "first")


@pytest.mark.parametrize(("version", "is_shipped"), [("be584a78cdc1", True), ("mine", False)])
def test_an_upgrade_replaces_the_model_of_0_3_0_and_not_a_users_own(
    db, monkeypatch, version, is_shipped
):
    with store_in_format("0005", db, monkeypatch) as connection:
        connection.exec_driver_sql(
            f"INSERT INTO model_versions VALUES ('{version}', '2024-03-01', true, true, NULL)"
        )
    with nullcontext() if is_shipped else pytest.raises(RejoinderError, match="rejoinder retag"):
        assert feed(db, chain(1), origin=ModelOrigin("0.4.0")).tagged == 1


def test_watching_goes_on_collecting_after_a_retag_has_moved_its_store(db):
    with Store(db) as store:
        live = LivePipeline(Pipeline(store, ContextHashTagger()), Settings())
        live.process(chain(1))
        feed(db, tagger=ContextHashTagger("second"))
        live.process([comment("later")])
    assert feed(db, tagger=ContextHashTagger("second")).tagged == 1
