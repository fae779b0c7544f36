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
    """Show the alerts that a threshold would have given, and how moderators judged them."""
    import rejoinder
    from rejoinder.analysis.backtest import JUDGED_HEADER
    from rejoinder.domain.post import bare_id
    from rejoinder.settings import load_settings
    from rejoinder_cli.analyse.filters import search_in

    with rejoinder.open(load_settings(db=db).db) as reader:
        search, in_use = search_in(reader, subreddit, since, until), reader.alert_threshold()
        found = reader.comments().backtest(search, in_use if threshold is None else threshold)
    if in_use is None and not found.comments:
        raise RejoinderError("No comment in this store has a risk. Run `rejoinder retag`.")
    alerts = [
        {
            "at": f"{row['created_at']:%Y-%m-%d %H:%M}",
            "subreddit": row["subreddit"],
            "comment_id": bare_id(row["name"]),
            "kind": row["kind"],
            "abuse": row["abuse"],
            "risk": row["risk"],
            "marked": row["marked"],
            "url": row["url"],
        }
        for row in found.alerts.to_dict("records")
    ]
    if as_json:
        names = ("threshold", "comments", "days", "alerts_a_day", "alerts_per_thousand", "judged")
        print_json({name: getattr(found, name) for name in names} | {"alerts": alerts})
        return
    print(("" if found.threshold is None else f"At {found.threshold:g}: ") + found.summary + "\n")
    print_table(JUDGED_HEADER, (judged.cells for judged in found.judged))
    if alerts:
        print(f"\nThe latest {counted(min(len(alerts), _SHOWN), 'alert')} (--json gives all):")
        header = ("Opened (UTC)", "Community", "Comment", "Kind", "Abuse", "Risk", "Marked", "Link")
        print_table(header, (list(alert.values()) for alert in alerts[-_SHOWN:]))
