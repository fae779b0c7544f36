from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rejoinder.domain.post import Checkpoint, Rejection
from rejoinder.errors import OutageError
from rejoinder.store.checkpoints import Checkpoints
from rejoinder.store.erasure import Purge
from rejoinder.store.posts import Posts, StoredPost
from rejoinder.store.queue import Queue
from rejoinder.store.results import Results
from rejoinder.store.writer import Store
from rejoinder_stream.pipeline.pipeline import Pipeline
from tests.invented import (
    RETAG,
    AsWritten,
    ContextHashTagger,
    alerts_in,
    all_views,
    comment,
    comments_in,
    feed,
    select,
    submission,
)


def branch(length):
    return [submission(), *(comment(f"c{n}", f"c{n - 1}" if n else None) for n in range(length))]


@st.composite
def discussions(draw):
    """Two threads with edits, missing and deleted posts, and now and then a loop."""
    posts = [submission(thread) for thread in "st" if draw(st.integers(0, 4))]
    if draw(st.booleans()):
        posts.append(submission("s", "The title as a later dump has it", retrieved_at=9))
    size = draw(st.integers(1, 12))
    threads = [draw(st.sampled_from("sst")) for _ in range(size)]
    for n, thread in enumerate(threads):
        near = [f"c{m}" for m in range(max(n - 3, 0), min(n + 2, size)) if threads[m] == thread]
        parent = draw(st.sampled_from([*near, *near[:1] * 3, None, "missing"]))
        post = comment(f"c{n}", parent, thread, minute=n * 20)
        fate = draw(st.sampled_from(["plain"] * 3 + ["edited", "refetched", "deleted"]))
        posts.append(replace(post, body=None, author=None) if fate == "deleted" else post)
        if fate == "edited":
            posts.append(replace(post, body=f"Second thoughts from {n}, at length.", edited_at=5))
        if fate == "refetched":
            posts.append(replace(post, author=None, retrieved_at=9))
    return posts


@settings(max_examples=25)
@given(posts=discussions(), context_size=st.integers(1, 3), data=st.data())
def test_order_duplicates_batching_and_restarts_do_not_change_the_rows(
    new_db, posts, context_size, data
):
    ordered, disordered = new_db(), new_db()
    feed(ordered, posts, tagger=ContextHashTagger(context_size=context_size), alert_threshold=0.6)

    copies = posts + data.draw(st.lists(st.sampled_from(posts), max_size=6))
    arriving = data.draw(st.just(copies[::-1]) | st.permutations(copies))
    size = data.draw(st.integers(1, 4))
    batches = [arriving[i : i + size] for i in range(0, len(arriving), size)]
    # The first run gives up on its missing parents, which then come late.
    restart = data.draw(st.integers(0, len(batches)))
    for run in (batches[:restart], batches[restart:]):
        tagger = ContextHashTagger(context_size=context_size)
        way = {
            "batch_size": data.draw(st.sampled_from([1, 3, 256])),
            "at_once": data.draw(st.booleans()),
        }
        feed(disordered, *run, tagger=tagger, alert_threshold=0.6, **way)

    assert all_views(disordered) == all_views(ordered)
    assert alerts_in(disordered) == alerts_in(ordered)
    assert set(comments_in(ordered)) == {post.id for post in posts if post.is_comment and post.body}
    assert select(disordered, "SELECT name FROM posts WHERE is_due") == []


def test_a_second_run_tags_nothing(db):
    feed(db, branch(3))
    before, tagger = all_views(db), ContextHashTagger()
    stats = feed(db, branch(3), tagger=tagger)
    assert (tagger.tagged, stats.tagged, +stats.skipped) == ([], 0, {"already stored": 3})
    assert all_views(db) == before


def test_an_older_copy_does_not_undo_an_edit(db):
    edited = comment("a", body="What I meant.", edited_at=20, retrieved_at=25)
    feed(db, [submission(), edited], [comment("a", body="What I said.", retrieved_at=99)])
    assert comments_in(db)["a"]["body"] == "What I meant."


def test_deletion_takes_text_and_author_for_good_and_leaves_the_scores(db):
    posts = [submission(), comment("a"), comment("b", "a")]
    feed(db, posts)
    expected = all_views(db)
    expected["tagged_comments"][0] |= {"body": None, "author": None}

    feed(db, [comment("a", body=None, author=None)], posts, [comment("a", edited_at=99)])
    assert all_views(db) == expected


def test_a_comment_that_is_removed_and_then_approved_comes_back_as_context_too(new_db):
    db, untouched = new_db(), new_db()
    removed = comment("c0", body=None, author=None, is_removed=True, retrieved_at=10)
    feed(db, [removed], branch(3), [comment("c0", retrieved_at=20)], [removed])
    feed(untouched, branch(3))
    assert all_views(db) == all_views(untouched)


def test_replies_to_a_purged_comment_keep_its_branch_and_can_raise_an_alert(db):
    feed(db, [submission(), comment("a", body="0.5")], tagger=AsWritten())
    with Store(db) as store:
        store.erasure().run(Purge(threads=["s"]), dry_run=False)
    feed(db, [comment("b", "a", body="0.5"), comment("c", "b", body="0.1 !")], tagger=AsWritten())
    found = {n: (c["depth"], c["responsiveness"]) for n, c in comments_in(db).items()}
    assert found == {"a": (0, 0.5), "b": (1, None), "c": (2, 0.1)}
    assert [(alert["branch"], alert["comment"]) for alert in alerts_in(db)] == [("t1_a", "t1_c")]


def test_deleted_text_is_not_left_in_the_file(tmp_path):
    db = tmp_path / "store.db"
    feed(db, [submission(), comment("a", body="A regrettable remark. " * 400)])
    assert b"regrettable" in db.read_bytes()
    feed(db, [comment("a", body=None, author=None)])
    assert not any(b"regrettable" in file.read_bytes() for file in tmp_path.iterdir())


def test_a_reply_keeps_its_score_when_its_parent_is_edited_and_then_deleted(db):
    feed(db, branch(2))
    before = comments_in(db)["c1"]
    with Store(db) as store:
        pipeline = Pipeline(store, ContextHashTagger(), batch_size=1)
        pipeline.record([comment("c0", body="Worse.", edited_at=5)])
        pipeline.tag_batch()
        pipeline.record([comment("c0", body=None, author=None)])
        pipeline.tag_due()
    assert comments_in(db)["c1"] == before


def test_a_reply_to_a_deleted_parent_keeps_its_score_whatever_happens_to_it(db):
    feed(db, branch(2))
    before = all_views(db)
    feed(db, [comment("c0", body=None, author=None)], [comment("c1", "c0", author=None)])
    assert all_views(db)["tag_probabilities"] == before["tag_probabilities"]
    feed(db, [comment("c1", "c0", body="Edited.", edited_at=5)])
    assert comments_in(db)["c1"]["body"] == "Edited."
    assert comments_in(db)["c1"]["responsiveness"] == before["tagged_comments"][1]["responsiveness"]


def test_only_a_reply_to_known_text_is_scored(db):
    posts = [
        submission(),
        comment("top"),
        comment("gone", body=None, author=None),
        comment("under_gone", "gone"),
        comment("orphan", "missing"),
        comment("under_orphan", "orphan"),
        comment("bot", "top", is_notice=True),
        comment("untitled", thread="other"),
    ]
    feed(db, posts)
    found = {
        name: (
            r["parent_id"],
            r["depth"],
            bool(r["context_complete"]),
            r["responsiveness"] is not None,
        )
        for name, r in comments_in(db).items()
    }
    assert found == {
        "top": (None, 0, True, True),
        "under_gone": ("gone", 1, False, False),
        "orphan": ("missing", None, False, False),
        "under_orphan": ("orphan", None, True, True),
        "bot": ("top", 1, True, False),
        "untitled": (None, 0, False, False),
    }


def test_a_late_title_fills_in_stances_and_leaves_the_tags(db):
    posts = [comment("a", "missing"), comment("b", "a"), comment("c", "b"), comment("d", "c")]
    feed(db, posts)
    feed(db, [comment("b", "a", body=None, author=None)])
    before = all_views(db)
    assert {row["stance"] for row in before["tagged_comments"]} == {None}

    feed(db, [submission()])
    assert [name for name, row in comments_in(db).items() if not row["premise"]] == ["b"]
    assert all_views(db)["tag_probabilities"] == before["tag_probabilities"]
    assert all_views(db)["hourly_trends"] == before["hourly_trends"]


def test_a_stance_stays_when_the_title_is_deleted(db):
    feed(db, branch(2))
    before = comments_in(db)["c1"]["stance"]
    feed(db, [submission(title=None, body=None)], [comment("c1", "c0", body="New.", edited_at=5)])
    assert comments_in(db)["c1"]["stance"] == before is not None


def test_an_orphan_waits_for_its_parent_but_not_for_ever(db):
    with Store(db) as store:
        pipeline = Pipeline(store, ContextHashTagger())
        pipeline.record([comment("a", "missing"), comment("b", "a")])
        pipeline.release_orphans(waited=timedelta(hours=1))
        pipeline.tag_due()
        assert comments_in(db) == {}
        pipeline.release_orphans()
        pipeline.tag_due()
    assert set(comments_in(db)) == {"a", "b"}


def test_retagging_after_an_edit_stops_where_tags_stop_changing(db):
    class SameTags(ContextHashTagger):
        def judge(self, turn, context):
            return replace(super().judge(turn, context), tags=frozenset({"Answer"}))

    feed(db, branch(6), tagger=SameTags())
    tagger = SameTags()
    feed(db, [comment("c1", "c0", body="Edited.", edited_at=5)], tagger=tagger)
    assert tagger.tagged == ["Edited.", "The words of c2."]


def test_a_loop_is_cut_at_its_oldest_comment(db):
    loop = [comment("a", "b", minute=1), comment("b", "a", minute=2), comment("self", "self")]
    feed(db, [submission(), *loop, comment("c", "b"), comment("sound")])
    complete = {name: bool(row["context_complete"]) for name, row in comments_in(db).items()}
    assert complete == {"a": False, "b": True, "c": True, "self": False, "sound": True}


def test_a_different_post_with_the_same_id_is_rejected(db):
    stats = feed(db, [submission(), comment("a")], [comment("a", thread="other", edited_at=9)])
    assert comments_in(db)["a"]["thread_id"] == "s"
    assert stats.rejected.total() == 1
    assert "another post has this id" in select(db, "SELECT cause FROM rejected")[0]["cause"]


def test_a_post_never_overwrites_one_that_was_stored_a_moment_before(db):
    feed(db, [comment("a")])
    namesake = StoredPost(comment("a", thread="other"), link=None)
    with Store(db) as store, pytest.raises(OutageError), store.transaction() as transaction:
        transaction.posts.add([namesake])
    assert comments_in(db)["a"]["thread_id"] == "s"


@pytest.mark.parametrize("step", [1, -1], ids=["in order", "reversed"])
def test_a_branch_5000_deep(tmp_path, step):
    posts, tagger = branch(5000)[::step], ContextHashTagger()
    feed(tmp_path / "s.db", *(posts[i : i + 256] for i in range(0, 5001, 256)), tagger=tagger)
    assert len(tagger.tagged) == 5000
    assert comments_in(tmp_path / "s.db")["c4999"]["depth"] == 4999


@pytest.mark.parametrize(
    ("owner", "step"),
    [
        (Posts, "links_above"),
        (Checkpoints, "move"),
        (ContextHashTagger, "tag"),
        (Results, "save"),
        (Queue, "settle"),
    ],
)
def test_a_step_that_fails_leaves_no_trace_and_can_be_repeated(new_db, monkeypatch, owner, step):
    clean, faulty = new_db(), new_db()
    feed(clean, branch(4))
    works = getattr(owner, step)

    def fails_after_working(*arguments):
        works(*arguments)
        raise OutageError

    def attempt(pipeline):
        if not pipeline.store.position_in("file"):
            pipeline.record(
                branch(4), [Rejection("file", 6, "not valid JSON")], [Checkpoint("file", 6)]
            )
        pipeline.tag_due()

    with Store(faulty) as store:
        pipeline = Pipeline(store, ContextHashTagger())
        with monkeypatch.context() as patch:
            patch.setattr(owner, step, fails_after_working)
            with pytest.raises(OutageError):
                attempt(pipeline)
        attempt(pipeline)
    assert all_views(faulty) == all_views(clean)
    assert (pipeline.stats.comments, pipeline.stats.tagged) == (4, 4)


def test_two_writers_on_the_same_threads_count_nothing_twice(new_db):
    alone, shared = new_db(), new_db()
    posts = branch(40)
    feed(alone, posts)
    feed(shared)
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(feed, shared, *([p] for p in posts[::step])) for step in (1, 1, -1)]
    assert sum(run.result().tagged for run in runs) == 40
    assert all_views(shared) == all_views(alone)


def test_a_new_model_shows_only_once_it_has_been_over_everything(new_db):
    db, fresh = new_db(), new_db()
    feed(db, branch(4))
    feed(fresh, branch(4), tagger=ContextHashTagger("second"))
    before = all_views(db)
    with Store(db) as store:
        pipeline = Pipeline(store, ContextHashTagger("second"), batch_size=2, origin=RETAG)
        pipeline.tag_batch()
        assert all_views(db) == before
        pipeline.tag_due()
    assert all_views(db) == all_views(fresh)
    assert len(select(db, "SELECT * FROM taggings WHERE model_version = 'first'")) == 4


def test_a_deleted_comment_and_its_reply_outlive_a_change_of_model(db):
    feed(db, branch(3), [comment("c0", body=None, author=None)])
    before = comments_in(db)
    for version in ("second", "third"):
        feed(db, tagger=ContextHashTagger(version))
    after = comments_in(db)
    for name in ("c0", "c1"):
        assert after[name] == before[name] | {"model_version": "third", "carried_from": "first"}
    assert (after["c2"]["carried_from"], after["c2"]["risk"] == before["c2"]["risk"]) == (
        None,
        False,
    )
    assert select(db, "SELECT comments FROM hourly_trends") == [{"comments": 3}]


def test_a_model_that_has_been_replaced_cannot_go_on_tagging(db):
    with Store(db) as store:
        replaced = Pipeline(store, ContextHashTagger("first"))
        replaced.tag_due()
        feed(db, tagger=ContextHashTagger("second"))
        replaced.record(branch(1))
        with pytest.raises(OutageError, match="model second"):
            replaced.tag_due()
