from contextlib import closing, suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

from typer import Option

from rejoinder.errors import RejoinderError
from rejoinder_cli.options import Db, Json
from rejoinder_cli.terminal import print_json, print_table

if TYPE_CHECKING:
    from rejoinder.settings import Settings

_SHOWN = {
    "comment_id": "Comment",
    "subreddit": "Community",
    "state": "State",
    "risk": "Risk",
    "at": "Latest (UTC)",
    "title": "Thread",
    "url": "Link",
}


def alerts(
    db: Db = None,
    test_webhook: Annotated[
        bool, Option("--test-webhook", help="Send an invented alert to the webhook instead.")
    ] = False,
    set_threshold: Annotated[
        str | None,
        Option(
            metavar="RISK",
            help="Set the risk that opens an alert instead: up to 1, or `default`.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """List the open alerts: abuse first, then the branches that are heating up."""
    import rejoinder
    from rejoinder.domain.alerts import NEEDS_A_LOOK, QUIET, label, one_for_each_branch
    from rejoinder.domain.post import bare_id
    from rejoinder.settings import load_settings

    settings = load_settings(db=db)
    if test_webhook:
        _send_a_test(settings)
        return
    if set_threshold:
        _set_threshold(settings, set_threshold)
        return
    with rejoinder.open(settings.db) as reader, reader.alerts() as stored:
        clock, now = stored.clock(), datetime.now(UTC)
        recent = one_for_each_branch(stored.latest(None, clock - QUIET), clock, now)
    found = [alert for alert in recent if alert.state(clock, now) in NEEDS_A_LOOK]
    rows = [
        {
            "comment_id": bare_id(alert.comment),
            "branch_id": bare_id(alert.branch),
            "subreddit": alert.subreddit,
            "kind": alert.kind,
            "abuse": alert.abuse,
            "abuse_score": alert.abuse_score,
            "state": alert.state(clock, now),
            "risk": alert.risk,
            "at": f"{alert.flagged_at:%Y-%m-%d %H:%M}",
            "title": alert.title,
            "url": alert.url,
        }
        for alert in found
    ]
    if as_json:
        print_json(rows)
    elif rows:
        cells = (
            [label(a.abuse), *map(row.get, _SHOWN)] for a, row in zip(found, rows, strict=True)
        )
        print_table(("Kind", *_SHOWN.values()), cells)
    else:
        print(f"No alert is open as of {clock:%Y-%m-%d %H:%M} UTC. `backtest` lists earlier ones.")


def _set_threshold(settings: "Settings", typed: str) -> None:
    import rejoinder
    from rejoinder.store.feedback import Feedback

    threshold = None
    if typed.lower() != "default":
        with suppress(ValueError):
            threshold = float(typed)
        if threshold is None or not 0 < threshold <= 1:
            raise RejoinderError(f"{typed!r} is no threshold. Give one such as 0.9, or `default`.")
    with rejoinder.open(settings.db) as reader, closing(Feedback(settings.db)) as feedback:
        version = reader.status().model_version
        if version is None or reader.alert_threshold(version) is None:
            raise RejoinderError("No comment in this store has a risk. Run `rejoinder retag`.")
        feedback.choose_threshold(version, threshold)
        print(f"From now on, a risk of {reader.alert_threshold(version):g} opens an alert.")


def _send_a_test(settings: "Settings") -> None:
    from rejoinder_stream.alerts.webhooks import Announcement, Webhook

    if not (webhook := Webhook.of(settings)):
        raise RejoinderError("There is no webhook to test. Set REJOINDER_WEBHOOK_URL.")
    words = "A test from Rejoinder", "This alert is invented."
    dashboard_url = str(settings.dashboard_url or "") or None
    webhook.send(Announcement("test", "", "", *words, 1.0, [], None, dashboard_url))
    print("The webhook took the test message.")
