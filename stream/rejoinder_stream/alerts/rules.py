"""Keeps the alerts in step with a batch of results."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from rejoinder.domain.alerts import gravity
from rejoinder.domain.result import Result
from rejoinder.store.posts import StoredPost
from rejoinder.store.writer import Transaction
from rejoinder_stream.pipeline.branches import Settled
from rejoinder_stream.pipeline.snapshot import Snapshot

_CALM = -1  # below any gravity


def refresh_alerts(
    transaction: Transaction,
    snapshot: Snapshot,
    settled: Sequence[Settled],
    results: Mapping[str, Result | None],
) -> None:
    """Opens, renews or ends the alerts on these posts' branches, once their results are saved."""
    version, earlier = snapshot.version, snapshot.earlier
    threshold = transaction.thresholds.in_use(version)
    changed, added, moves, news = set(), {}, {}, {}
    for each in settled:
        post, branch, earlier_branch = each.stored.post, each.stored.branch, each.earlier_branch
        if not branch:
            continue
        now, before = (_gravity(found.get(post.name), threshold) for found in (results, earlier))
        if now > before and post.name not in snapshot.inherited:
            claimed = snapshot.due[post.name]
            news[post.name] = _changed_at(claimed) if post.name in earlier else post.created_at
        if earlier_branch and earlier_branch != branch:
            moves[earlier_branch] = branch
        if earlier_branch is None and now > _CALM:
            added[post.name] = branch
        elif max(now, before) > _CALM or earlier_branch in moves:
            changed.add(branch)
    if moves:
        transaction.alerts.move(moves)
    if changed or added:
        transaction.alerts.refresh(changed, added, news, version, threshold)


def _gravity(result: Result | None, threshold: float | None) -> int:
    if result and (result.abuse or (threshold and (result.risk or 0) >= threshold)):
        return gravity(result.abuse)
    return _CALM


def _changed_at(claimed: StoredPost) -> datetime:
    """An edit counts from when it was found, which may be hours after it was made."""
    post = claimed.post
    is_edited = post.edited_at or claimed.change_distance == 0  # not every forum marks its edits
    found_at = max(post.edited_at, post.retrieved_at) if is_edited else 0
    seconds = min(found_at, datetime.now(UTC).timestamp())
    return max(post.created_at, datetime.fromtimestamp(int(seconds), UTC))
