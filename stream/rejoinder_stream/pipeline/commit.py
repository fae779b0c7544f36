"""Writes a batch's results, with all that follows from them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import TypeVar

from rejoinder.domain.result import Result
from rejoinder.domain.tagging import Tagging
from rejoinder.store.queue import Change
from rejoinder.store.writer import Transaction
from rejoinder_stream.alerts.rules import refresh_alerts
from rejoinder_stream.pipeline.branches import Branches
from rejoinder_stream.pipeline.snapshot import Snapshot

T = TypeVar("T")


def commit(
    transaction: Transaction,
    snapshot: Snapshot,
    branches: Branches,
    taggings: Mapping[int, Tagging],
    outdated: Collection[str],
) -> dict[str, Result | None]:
    """Write what the model gave for all but the `outdated` posts, and return the new results."""
    # 1. The results, with the rollup.
    results = _without(outdated, branches.results(taggings))
    changed = _without(outdated, branches.carried | branches.positions(taggings)) | results
    stored = transaction.results(snapshot.version)
    stored.save([(snapshot.due[n].post, result) for n, result in changed.items()], snapshot.earlier)
    stored.save_trees(_without(outdated, branches.rhetoric(taggings)), snapshot.earlier)
    # 2. Pass each change on to the replies, as far as it reaches.
    settled = [each for each in branches.settle(taggings) if each.stored.post.name not in outdated]
    changes = {each.stored.post.name: each.change for each in settled}
    replies: dict[Change | None, list[str]] = defaultdict(list)
    for name, parent in transaction.posts.replies_to(changes).items():
        if name not in changes:  # one in this batch has taken its parent's change in
            replies[changes[parent]].append(name)
    for change, names in replies.items():
        transaction.queue.wake(names, change)
    transaction.queue.settle(each.stored for each in settled)
    # 3. Open, renew or end the alerts on their branches.
    refresh_alerts(transaction, snapshot, settled, results)
    return results


def _without(names: Collection[str], found: Mapping[str, T]) -> dict[str, T]:
    return {name: value for name, value in found.items() if name not in names}
