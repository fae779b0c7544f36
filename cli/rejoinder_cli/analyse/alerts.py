from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

from typer import Option

from rejoinder.errors import RejoinderError
from rejoinder_cli.options import Db, Json
from rejoinder_cli.terminal import print_json, print_table

if TYPE_CHECKING:
    from rejoinder.settings import Settings


def alerts(
    db: Db = None,
    test_webhook: Annotated[
        bool, Option("--test-webhook", help="Send an invented alert to the webhook instead.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the open alerts, the riskiest first."""
    import rejoinder
    from rejoinder.domain.alerts import NEEDS_A_LOOK, QUIET
    from rejoinder.domain.post import bare_id
    from rejoinder.settings import load_settings

    settings = load_settings(db=db)
    if test_webhook:
        _send_a_test(settings)
        return
    with rejoinder.open(settings.db) as reader, reader.alerts() as stored:
        clock, now = stored.clock(), datetime.now(UTC)
        recent = sorted(stored.latest(None, clock - QUIET), key=lambda alert: -alert.risk)
    rows = [
        {
            "branch_id": bare_id(alert.branch),
            "subreddit": alert.subreddit,
            "state": state,
            "risk": alert.risk,
            "at": f"{alert.risky_at:%Y-%m-%d %H:%M}",
            "title": alert.title,
            "url": alert.url,
        }
        for alert in recent
        if (state := alert.state(clock, now)) in NEEDS_A_LOOK
    ]
    if as_json:
        print_json(rows)
    elif rows:
        header = ("Branch", "Subreddit", "State", "Risk", "Latest (UTC)", "Thread", "Link")
        print_table(header, (list(row.values()) for row in rows))
    else:
        print(f"No alert is open as of {clock:%Y-%m-%d %H:%M} UTC. `backtest` lists earlier ones.")


def _send_a_test(settings: "Settings") -> None:
    from rejoinder_stream.alerts.webhooks import Announcement, Webhook

    if not (webhook := Webhook.of(settings)):
        raise RejoinderError("There is no webhook to test. Set REJOINDER_WEBHOOK_URL.")
    words = "A test from Rejoinder", "This alert is invented."
    links = "https://www.reddit.com/", str(settings.dashboard_url or "") or None
    webhook.send(Announcement("test", "", "", *words, 1.0, [], *links))
    print("The webhook took the test message.")
