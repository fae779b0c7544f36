"""When a branch gets an alert, and whether that is announced."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from rejoinder.model_card import ModelCard
from rejoinder.records import Post
from rejoinder.settings import Settings
from rejoinder.store.results import Result
from rejoinder.store.writer import Transaction
from rejoinder_stream.branches import Settled


@dataclass(frozen=True, slots=True)
class Alerting:
    threshold: float | None = None  # in place of the model's own
    cooldown: timedelta | None = None  # None announces nothing

    @classmethod
    def of(cls, settings: Settings, is_live: bool) -> "Alerting":
        cooldown = timedelta(minutes=settings.webhook_cooldown_minutes)
        return cls(settings.alert_threshold, cooldown if is_live and settings.webhook_url else None)

    def threshold_of(self, card: ModelCard) -> float | None:
        return card.alert_threshold and (self.threshold or card.alert_threshold)

    def raise_alerts(
        self,
        transaction: Transaction,
        version: str,
        card: ModelCard,
        settled: Sequence[Settled],
        results: Mapping[Post, Result],
    ) -> None:
        if (threshold := self.threshold_of(card)) is None:
            return
        risky_names = {p.name for p, result in results.items() if (result.risk or 0) >= threshold}
        placed = [(each, branch) for each in settled if (branch := each.stored.branch)]
        risky = {branch for each, branch in placed if each.stored.post.name in risky_names}
        moves = {
            e.earlier_branch: b for e, b in placed if e.earlier_branch and e.earlier_branch != b
        }
        if moves:
            transaction.alerts.move(moves)
        if risky or moves:
            transaction.alerts.refresh(risky | {*moves.values()}, version, threshold)
        if risky and self.cooldown is not None:
            transaction.alerts.announce(risky, self.cooldown)


SILENT = Alerting()
