"""The pipeline: record posts, then tag what is due.

Each step is one transaction, and the store holds all the state. So a step can be repeated, and a
process can be killed at any point, without a comment being lost or counted twice.
"""

import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from rejoinder.domain.post import SUBMISSION, Checkpoint, Post, Rejection
from rejoinder.domain.tagging import Tagger
from rejoinder.store.posts import StoredPost
from rejoinder.store.writer import Store, Transaction
from rejoinder_stream.alerts.rules import refresh_alerts
from rejoinder_stream.pipeline.branches import Branches, Settled, find_loops, find_strays
from rejoinder_stream.pipeline.revisions import apply_copies
from rejoinder_stream.pipeline.stats import RunStats

BATCH_SIZE = 256

log = logging.getLogger(__name__)


class Pipeline:
    def __init__(
        self,
        store: Store,
        tagger: Tagger,
        batch_size: int = BATCH_SIZE,
        alert_threshold: float | None = None,
    ) -> None:
        self.store = store
        self.stats = RunStats()
        self._tagger = tagger
        self._batch_size = batch_size
        self._alert_threshold = alert_threshold
        self._adopted: str | None = None

    def record(
        self,
        posts: Sequence[Post],
        rejections: Sequence[Rejection] = (),
        checkpoints: Sequence[Checkpoint] = (),
    ) -> None:
        with self.store.transaction() as transaction:
            # 1. Keep other writers out of these threads.
            posts = transaction.with_stored_ids(posts)
            transaction.lock_threads({post.thread_id for post in posts})
            posts = _in_stored_spelling(transaction, posts)
            # 2. Keep the newest revision of each post. A new or edited one is saved as due.
            stored = transaction.posts.named({post.name for post in posts})
            changes = apply_copies(posts, stored)
            new = {name: each for name, each in changes.posts.items() if name not in stored}
            transaction.posts.revise([each for n, each in changes.posts.items() if n in stored])
            transaction.posts.add(new.values())
            transaction.has_erased = changes.has_erased
            # 3. Where a new post closes a loop, its oldest member loses its parent.
            for loop in find_loops(transaction.posts.links_above(new)):
                members = [member.post for member in transaction.posts.named(loop).values()]
                transaction.posts.cut_link(min(members, key=lambda p: (p.created_at, p.name)).name)
            # 4. A title is the claim, so the comments that were tagged without it lack a stance.
            if changes.retitled:
                transaction.posts.ask_for_positions(changes.retitled)
            # 5. Account for what could not be read, and only then move on in the source.
            rejections = [*rejections, *changes.rejections]
            transaction.reject(rejections)
            transaction.checkpoints.move(checkpoints)

        self.stats.count_read(posts, rejections)
        self.stats.skipped += changes.skipped

    def expect(self, posts: Sequence[Post], before: Sequence[Post]) -> None:
        """These will be recorded after those `before`. The tagger may start on the new ones."""
        coming = {post.name for post in (*before, *posts)}
        parents = {post.parent for post in posts if post.parent and post.is_reply} - coming
        with self.store.transaction() as transaction:
            absent = transaction.posts.absent({post.name for post in posts} | parents)
        missing = absent & parents  # their replies will wait
        new = (post for post in posts if post.name in absent and post.parent not in missing)
        self._tagger.expect(post.body for post in new if post.is_comment and post.body)

    def tag_due(self, threads: Collection[str] | None = None) -> None:
        """Tag all that is due and not waiting for a parent, in these threads or in all."""
        while self.tag_batch(threads):
            pass

    def tag_batch(self, among: Collection[str] | None = None) -> bool:
        """Tag one batch. False when there was nothing to do."""
        version = self._adopt_model()
        with self.store.transaction() as transaction:
            # 1. Find threads with work, and keep other writers and other models out of them.
            transaction.versions.hold(version)
            threads = transaction.posts.threads_with_ready(among, self._batch_size)
            if not threads:
                transaction.versions.activate_when_caught_up()
                return False
            transaction.lock_threads(threads)
            # 2. Rebuild the branches: due posts, root first, under the ancestors that they answer.
            due = transaction.posts.ready(threads, self._batch_size)
            if not due:
                return True  # another writer got there first; there may be more elsewhere
            ancestors = self._ancestors(transaction, due)
            if strays := find_strays(due, ancestors):
                for name in strays:
                    transaction.posts.cut_link(name)
                return True
            submissions = transaction.posts.named({SUBMISSION + thread for thread in threads})
            stored = transaction.results(version)
            earlier = stored.of([*due, *ancestors])
            inherited = stored.of_other_models(due.keys() - earlier.keys())
            branches = Branches(
                due, ancestors, submissions, earlier, inherited, self._tagger.context_size
            )
            # 3. Tag and score them, and write the results with the rollup.
            taggings = self._tagger.tag(branches.turns)
            results = branches.results(taggings)
            changed = branches.carried | branches.positions(taggings) | results
            stored.save([(due[name].post, result) for name, result in changed.items()], earlier)
            stored.save_trees(branches.rhetoric(taggings))
            # 4. Pass each change on to the replies, as far as it reaches.
            settled = branches.settle(taggings)
            _settle(transaction, settled)
            # 5. Open, renew or end the alerts on their branches.
            refresh_alerts(transaction, version, settled, results, earlier, inherited)

        marked = {name for name, stored in due.items() if stored.unknown_language}
        self.stats.count_tagged(results, earlier.keys() | inherited.keys(), marked)
        return True

    def release_orphans(self, waited: timedelta = timedelta(0)) -> None:
        """Stop waiting for parents that have been missing this long."""
        since_before = datetime.now(UTC) - waited
        with self.store.transaction() as transaction:
            threads = transaction.posts.threads_with_orphans(since_before)
        for start in range(0, len(threads), self._batch_size):
            some = threads[start : start + self._batch_size]
            with self.store.transaction() as transaction:
                transaction.lock_threads(some)
                transaction.posts.release_orphans(some, since_before)

    def release_top_level(self, posts: Sequence[Post]) -> None:
        """Stop waiting for these comments' submissions."""
        with self.store.transaction() as transaction:
            posts = transaction.with_stored_ids(posts)
            top_level = [post for post in posts if post.is_comment and not post.is_reply]
            transaction.lock_threads({post.thread_id for post in top_level})
            transaction.posts.release({post.name for post in top_level})

    def _adopt_model(self) -> str:
        version = self._tagger.version
        if version != self._adopted:
            with self.store.transaction() as transaction:
                if transaction.versions.adopt(version):
                    log.warning(
                        "Another model tagged this store, so model %s is going over it all. "
                        "The views show the earlier results until that is done.",
                        version,
                    )
                transaction.versions.describe(version, self._tagger.card)
                transaction.thresholds.configure(version, self._alert_threshold)
            if self._tagger.card.alert_threshold is None:
                log.warning(
                    "Model %s has no forecaster, so no alert will say that a branch is heating up. "
                    ""
                    "Add one with `rejoinder train forecaster`.",
                    version,
                )
            self._adopted = version
        return version

    def _ancestors(
        self, transaction: Transaction, due: dict[str, StoredPost]
    ) -> dict[str, StoredPost]:
        found: dict[str, StoredPost] = {}
        level = due
        for _ in range(max(self._tagger.context_size, 1)):
            links = {stored.link for stored in level.values() if stored.link}
            level = transaction.posts.named(links - due.keys() - found.keys())
            found |= level
        return found


def _in_stored_spelling(transaction: Transaction, posts: Sequence[Post]) -> list[Post]:
    spelled = transaction.communities.register(post.subreddit for post in posts)
    return [
        post
        if (name := spelled[post.subreddit]) == post.subreddit
        else replace(post, subreddit=name)
        for post in posts
    ]


def _settle(transaction: Transaction, settled: list[Settled]) -> None:
    parents: dict[int | None, list[str]] = defaultdict(list)
    for each in settled:
        parents[each.replies_due].append(each.stored.post.name)
    for due, names in parents.items():
        transaction.posts.wake_replies(names, due)
    # Last, because replies in this batch have already taken their parents' changes in.
    transaction.posts.settle(each.stored for each in settled)
