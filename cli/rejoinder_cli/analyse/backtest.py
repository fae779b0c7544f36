from typing import Annotated

from typer import Option

from rejoinder.errors import RejoinderError
from rejoinder.wording import counted
from rejoinder_cli.options import Db, Json, Since, Subreddit, Until
from rejoinder_cli.terminal import print_json, print_table

_SHOWN = 30


def backtest(
    db: Db = None,
    threshold: Annotated[
        float | None,
        Option(min=0, max=1, help="The risk that opens an alert. Default: the one in use."),
    ] = None,
    subreddit: Subreddit = None,
    since: Since = None,
    until: Until = None,
    as_json: Json = False,
) -> None:
    """Show how many alerts a threshold would have given on stored history, and which."""
    import rejoinder
    from rejoinder.domain.alerts import reddit_url
    from rejoinder.domain.post import bare_id
    from rejoinder.settings import load_settings
    from rejoinder_cli.analyse.filters import search_in

    with rejoinder.open(load_settings(db=db).db) as reader:
        search, in_use = search_in(reader, subreddit, since, until), reader.card().alert_threshold
        if in_use is None:
            raise RejoinderError("No comment in this store has a risk. Run `rejoinder retag`.")
        found = reader.comments().backtest(search, in_use if threshold is None else threshold)
    alerts = [
        {
            "at": f"{row['created_at']:%Y-%m-%d %H:%M}",
            "subreddit": row["subreddit"],
            "comment_id": bare_id(row["name"]),
            "risk": row["risk"],
            "url": reddit_url(row["subreddit"], row["thread_id"], bare_id(row["name"])),
        }
        for row in found.alerts.to_dict("records")
    ]
    if as_json:
        names = ("threshold", "comments", "days", "alerts_a_day", "alerts_per_thousand")
        print_json({name: getattr(found, name) for name in names} | {"alerts": alerts})
        return
    print(f"At {found.threshold:g}: {found.summary}")
    if alerts:
        print(f"\nThe latest {counted(min(len(alerts), _SHOWN), 'alert')} (--json gives all):")
        header = ("Opened (UTC)", "Subreddit", "Comment", "Risk", "Link")
        print_table(header, (list(alert.values()) for alert in alerts[-_SHOWN:]))
