"""Keeps the alerts in step with a batch of results."""

from collections.abc import Collection, Mapping, Sequence

from rejoinder.store.results import Result
from rejoinder.store.writer import Transaction
from rejoinder_stream.branches import Settled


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
    branches, moves = set(), {}
    for each in settled:
        if branch := each.stored.branch:
            if each.earlier_branch and each.earlier_branch != branch:
                moves[each.earlier_branch] = branch
            if each.stored.post.name in risky or each.earlier_branch in moves:
                branches.add(branch)
    if branches:
        transaction.alerts.move(moves)
        transaction.alerts.refresh(branches, news, version, threshold)
