"""Keeps the alerts in step with a batch of results."""

from collections.abc import Collection, Mapping, Sequence

from rejoinder.store.results import Result
from rejoinder.store.writer import Transaction
from rejoinder_stream.pipeline.branches import Settled


def refresh_alerts(
    transaction: Transaction,
    version: str,
    threshold: float,
    settled: Sequence[Settled],
    results: Sequence[Mapping[str, Result | None]],
    news: Collection[str],
) -> None:
    """`results` holds the new ones and those that they replace: an alert can also end."""
    risky = {
        name for each in results for name, r in each.items() if r and (r.risk or 0) >= threshold
    }
    changed, added, moves = set(), {}, {}
    for stored, _, earlier_branch in settled:
        if not (branch := stored.branch):
            continue
        if earlier_branch and earlier_branch != branch:
            moves[earlier_branch] = branch
        if earlier_branch is None and stored.post.name in risky:
            added[stored.post.name] = branch
        elif stored.post.name in risky or earlier_branch in moves:
            changed.add(branch)
    if moves:
        transaction.alerts.move(moves)
    if changed or added:
        transaction.alerts.refresh(changed, added, news, version, threshold)
