from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from rejoinder.errors import OutageError
from rejoinder.wording import ago, counted
from rejoinder_cli.options import Db, Json, Kafka
from rejoinder_cli.terminal import print_json, print_table, printable

if TYPE_CHECKING:
    from rejoinder.store.health import Status

_GAPS_SHOWN = 5
_CAUSES_SHOWN = 5


def status(db: Db = None, kafka: Kafka = None, as_json: Json = False) -> None:
    """Show how collection and tagging are doing."""
    import rejoinder
    from rejoinder.settings import load_settings

    settings = load_settings(db=db, kafka=kafka)
    lag, outage = None, None
    with rejoinder.open(settings.db) as reader:
        found, set_aside = reader.status(), reader.set_aside()
        if settings.kafka:
            from rejoinder_stream.kafka import offsets
            from rejoinder_stream.kafka.broker import Broker

            try:
                with Broker(settings) as broker:
                    lag = offsets.lag(broker, reader)
            except OutageError as error:
                outage = error
    if as_json:
        print_json(asdict(found) | {"kafka_lag": lag, "set_aside": set_aside})
    else:
        _show(found, lag, set_aside)
    if outage:
        raise outage


def _show(found: "Status", lag: int | None, set_aside: dict[str, int]) -> None:
    from rejoinder.analysis.diagnosis import conditions, faults, in_words

    now = datetime.now(UTC)
    known = conditions(found, now)
    for fault in faults(found, now):
        print(printable(fault))
    print(f"Model: {found.model_version or 'none yet'}")
    if lag is not None:
        print(f"Kafka lag: {counted(lag, 'message')}")
    print(
        f"Due: {counted(found.due, 'post')}, {found.waiting_orphans:,} waiting for a missing parent"
    )
    print(f"To fetch from the forums: {found.lookups_due:,}")
    behind = (f"{r.posts:,} on {r.site}, the oldest due {ago(r.due_since)}" for r in found.rechecks)
    print(printable(f"Checks for edits and deletion: {'; '.join(behind) or 'up to date'}"))
    print(f"Rejected: {found.rejected:,}")
    if set_aside:
        posts = counted(sum(set_aside.values()), "post")
        print(f"Set aside: {posts} on which the model fails. `rejoinder retag` tries again.")
    for cause, count in list(set_aside.items())[:_CAUSES_SHOWN]:
        print(printable(f"  {count:,}: {cause}"))
    print(
        printable(f"Alerts to send: {found.unsent_alerts:,}. {found.webhook_problem or ''}".strip())
    )
    print(f"Gaps: {len(found.gaps):,}")
    for gap in found.gaps[-_GAPS_SHOWN:]:
        start = f"{gap.started_at:%Y-%m-%d %H:%M}" if gap.started_at else "unknown"
        print(
            printable(
                f"  {gap.subreddit}, {start} to {gap.ended_at:%Y-%m-%d %H:%M} UTC: {gap.cause}"
            )
        )
    print()
    print_table(
        ("Community", "Tagged", "Last comment", "Last poll", "Condition"),
        (
            (
                s.subreddit,
                f"{s.tagged:,}",
                ago(s.last_comment_at),
                ago(s.polled_at),
                in_words(s, known[s.subreddit]),
            )
            for s in found.subreddits
        ),
    )
    print()
    if not found.workers:
        print("Nothing is tagging live: no worker or `watch` has reported in the last minute.")
        return
    print_table(
        ("Worker", "Heard from", "Latency (95%)", "Waiting out"),
        (
            (w.name, ago(w.seen_at), w.latency_p95 and f"{w.latency_p95:.2f} s", w.problem)
            for w in found.workers
        ),
    )
