"""The pipeline: record posts, then claim, annotate and commit those that are due.

The store holds all the state, and the model runs outside any transaction. So a slow model blocks
no other writer, and a process can be killed at any point without a comment being lost or counted
twice.
"""

import logging
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

from rejoinder.domain.post import Checkpoint, Post, Rejection
from rejoinder.domain.tagging import Tagger, Tagging
from rejoinder.errors import RejoinderError
from rejoinder.pseudonyms import Pseudonyms
from rejoinder.store.versions import ModelOrigin
from rejoinder.store.writer import Store, Transaction
from rejoinder_stream.pipeline.annotate import BatchError, annotate, renewing
from rejoinder_stream.pipeline.branches import Branches, find_strays
from rejoinder_stream.pipeline.commit import commit
from rejoinder_stream.pipeline.record import record
from rejoinder_stream.pipeline.snapshot import Snapshot
from rejoinder_stream.pipeline.stats import SET_ASIDE, RunStats

BATCH_SIZE = 256

# A batch costs some fifty statements whatever its size, so a quick model gets larger ones.
_LARGEST_BATCH = 2048
_SECONDS_A_LARGE_BATCH = 0.5
_SMALLEST_TIMED_BATCH = 16
_SECONDS_BETWEEN_LOOKS = 0.2  # at posts that another process has leased
_ID_IS_TAKEN = "another post has this id, under a different parent, thread or forum"

log = logging.getLogger(__name__)


class Pipeline:
    def __init__(
        self,
        store: Store,
        tagger: Tagger,
        batch_size: int | None = None,
        alert_threshold: float | None = None,
        origin: ModelOrigin | None = None,
        pseudonyms: Pseudonyms | None = None,
    ) -> None:
        """Without an `origin`, the tagger is a user's own, and may take no store from another.

        Without the store's `pseudonyms`, no purge by author can find a post that gets removed.
        """
        self.store = store
        self.stats = RunStats()
        self._tagger = tagger
        self._batch_size = batch_size
        self._alert_threshold = alert_threshold
        self._origin = origin or ModelOrigin()
        self._pseudonyms = pseudonyms
        self._adopted: str | None = None
        self._posts_a_second = 0.0

    @property
    def batch_size(self) -> int:
        """The size that was given, or else one that suits the model's speed."""
        suited = round(self._posts_a_second * _SECONDS_A_LARGE_BATCH)
        return self._batch_size or min(max(suited, BATCH_SIZE), _LARGEST_BATCH)

    def record(
        self,
        posts: Sequence[Post],
        rejections: Sequence[Rejection] = (),
        checkpoints: Sequence[Checkpoint] = (),
    ) -> None:
        """Store these posts and the source's new position, in one transaction."""
        self._record(posts, rejections, checkpoints, places=(), claim_for=None)

    def record_and_tag(
        self,
        posts: Sequence[Post],
        rejections: Sequence[Rejection] = (),
        checkpoints: Sequence[Checkpoint] = (),
        places: Sequence[tuple[str, int]] = (),
    ) -> None:
        """Record a batch, and tag the new posts that can be tagged at once.

        That spares reading them back. But unlike `record`, it needs the model to be up.
        `places` has each post's file and position, for a rejection to name.
        """
        if snapshot := self._record(posts, rejections, checkpoints, places, self.adopt_model()):
            self._tag(snapshot)

    def expect(self, posts: Sequence[Post], before: Sequence[Post]) -> None:
        """Let the tagger start on the new ones of these posts, which follow those `before`."""
        coming = {post.name for post in (*before, *posts)}
        parents = {post.parent for post in posts if post.parent and post.is_reply} - coming
        with self.store.transaction() as transaction:
            absent = transaction.posts.absent({post.name for post in posts} | parents)
        missing = absent & parents  # their replies will wait
        new = (post for post in posts if post.name in absent and post.parent not in missing)
        with suppress(Exception):  # it is only a hint: tagging meets the same fault, and handles it
            self._tagger.expect(post.body for post in new if post.is_comment and post.body)

    def tag_due(
        self, threads: Collection[str] | None = None, on_batch: Callable[[], object] = lambda: None
    ) -> None:
        """Tag all that is due, in these threads or in all, unless it waits or is leased."""
        on_batch()
        while self.tag_batch(threads):
            on_batch()

    def tag_batch(self, among: Collection[str] | None = None, seconds: float | None = None) -> bool:
        """Claim, annotate and commit one batch, and say whether there was one to claim.

        With `seconds`, the batch is cut to what the model has lately done in that time.
        """
        size = self.batch_size
        if seconds is not None:
            size = min(size, max(round(self._posts_a_second * seconds), _SMALLEST_TIMED_BATCH))
        if (snapshot := self._claim(among, size)) is None:
            return False
        self._tag(snapshot)
        return True

    def finish(self, on_batch: Callable[[], object] = lambda: None) -> None:
        """Tag all that is left once the input has ended, when no missing parent is on its way."""
        self.release_orphans()
        # Their holder may be an earlier run that was killed, so see them through.
        leased: set[str] | None = None
        while True:
            self.tag_due(on_batch=on_batch)
            with self.store.transaction() as transaction:
                leased = transaction.leases.held(leased)
            if not leased:
                break
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        self.tag_due(on_batch=on_batch)

    def release_orphans(self, waited: timedelta = timedelta(0)) -> None:
        """Stop waiting for parents that have been missing this long."""
        since_before = datetime.now(UTC) - waited
        with self.store.transaction() as transaction:
            threads = transaction.queue.threads_with_orphans(since_before)
        for some in self._in_batches(threads):
            with self._in_threads(some) as transaction:
                transaction.queue.release_orphans(some, since_before)

    def release_top_level(self, posts: Sequence[Post]) -> None:
        """Stop waiting for these comments' submissions."""
        with self.store.transaction() as transaction:
            posts = transaction.with_stored_ids(posts)
            top_level = [post for post in posts if post.is_comment and not post.is_reply]
            transaction.lock_threads({post.thread_id for post in top_level})
            transaction.queue.stop_waiting({post.name for post in top_level})

    def retry_set_aside(self) -> None:
        """Make every post that was set aside due again."""
        with self.store.transaction() as transaction:
            threads = transaction.queue.threads_with_failures()
        for some in self._in_batches(threads):
            with self._in_threads(some) as transaction:
                transaction.queue.retry(some)

    def adopt_model(self) -> str:
        """Make the tagger's model the store's, if it may be, and return its version."""
        version = self._tagger.version
        if version != self._adopted:
            with self.store.transaction() as transaction:
                if transaction.versions.adopt(version, self._origin):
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
                    "Add one with `rejoinder train forecaster`.",
                    version,
                )
            self._adopted = version
        return version

    def _record(
        self,
        posts: Sequence[Post],
        rejections: Sequence[Rejection],
        checkpoints: Sequence[Checkpoint],
        places: Sequence[tuple[str, int]],
        claim_for: str | None,
    ) -> Snapshot | None:
        snapshot = None
        with self.store.transaction() as transaction:
            if claim_for:
                transaction.versions.hold(claim_for)
            changes = record(transaction, posts, self._pseudonyms, claims=bool(claim_for))
            refused = (places[i] if places else (posts[i].name, 0) for i in changes.refused)
            rejections = [*rejections, *(Rejection(*place, _ID_IS_TAKEN) for place in refused)]
            transaction.reject(rejections)
            transaction.checkpoints.move(checkpoints)
            if claim_for and changes.claimed:
                levels = self._tagger.context_size
                snapshot = Snapshot.read(transaction, claim_for, changes.claimed, levels)
        self.stats.count_read(posts, rejections)
        self.stats.skipped += changes.skipped
        return snapshot

    def _claim(self, among: Collection[str] | None, size: int) -> Snapshot | None:
        version = self.adopt_model()
        with self.store.transaction() as transaction:
            transaction.versions.hold(version)
            if due := transaction.leases.claim(among, size):
                return Snapshot.read(transaction, version, due, self._tagger.context_size)
            transaction.versions.activate_when_caught_up()
            return None

    def _tag(self, snapshot: Snapshot) -> None:
        try:
            if strays := find_strays(snapshot):
                self._cut_loose(snapshot, strays)
            else:
                branches = Branches(snapshot, self._tagger.context_size)
                self._commit(snapshot, branches, self._annotate(snapshot, branches))
        except BatchError as error:
            self._fail(snapshot, str(error))
        except BaseException:
            # If the store is what failed, the leases lapse by themselves.
            with suppress(RejoinderError), self._in_threads(snapshot.threads) as transaction:
                transaction.leases.give_back(snapshot.due)
            raise

    def _annotate(self, snapshot: Snapshot, branches: Branches) -> dict[int, Tagging]:
        started = time.perf_counter()
        with renewing(self.store, snapshot.due):
            taggings = annotate(self._tagger, branches.turns)
        if taggings:
            self._posts_a_second = len(taggings) / (time.perf_counter() - started)
        return taggings

    def _commit(self, snapshot: Snapshot, branches: Branches, taggings: dict[int, Tagging]) -> None:
        with self.store.transaction() as transaction:
            transaction.versions.hold(snapshot.version)
            transaction.lock_threads(snapshot.threads)
            if outdated := snapshot.outdated(transaction, self._tagger.context_size):
                transaction.leases.give_back(outdated)
            results = commit(transaction, snapshot, branches, taggings, outdated)
        marked = {name for name, stored in snapshot.due.items() if stored.unknown_language}
        self.stats.count_tagged(results, {*snapshot.earlier, *snapshot.inherited}, marked)

    def _cut_loose(self, snapshot: Snapshot, strays: Sequence[str]) -> None:
        with self._in_threads(snapshot.threads) as transaction:
            for name in strays:
                transaction.posts.cut_link(name)
            transaction.leases.give_back(snapshot.due)

    def _fail(self, snapshot: Snapshot, cause: str) -> None:
        with self._in_threads(snapshot.threads) as transaction:
            set_aside = transaction.leases.fail(snapshot.due, cause)
        if not any(stored.attempts for stored in snapshot.due.values()):
            log.warning("The model failed on a batch (%s). Trying its posts apart.", cause)
        for name in set_aside:
            post = snapshot.due[name].post
            log.warning("The model fails on %s (%s), so it is set aside.", post.id, cause)
            self.stats.skipped[SET_ASIDE] += post.is_comment

    @contextmanager
    def _in_threads(self, threads: Collection[str]) -> Iterator[Transaction]:
        with self.store.transaction() as transaction:
            transaction.lock_threads(threads)
            yield transaction

    def _in_batches(self, threads: Sequence[str]) -> Iterator[Sequence[str]]:
        size = self.batch_size
        return (threads[i : i + size] for i in range(0, len(threads), size))
