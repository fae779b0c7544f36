from datetime import timedelta
from typing import Annotated

from typer import Argument, Option

from rejoinder.errors import RejoinderError
from rejoinder_cli.options import Db, Json
from rejoinder_cli.terminal import notices, print_json, printable


def digest(
    subreddit: Annotated[
        str | None, Argument(help="The community. Default: the only one in the store.")
    ] = None,
    until: Annotated[
        str | None, Option(help="The week's last date. Default: it ends with the newest comment.")
    ] = None,
    weeks: Annotated[
        int, Option(min=1, max=520, help="How many weeks before it to compare with.")
    ] = 4,
    send: Annotated[bool, Option("--send", help="Post it to REJOINDER_WEBHOOK_URL.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Sum up a community's week against the weeks before, as Markdown or for the webhook."""
    import rejoinder
    from rejoinder.analysis.digest import digest
    from rejoinder.domain.post import UNKNOWN_TIME
    from rejoinder.search import moment
    from rejoinder.settings import load_settings
    from rejoinder_cli.analyse.filters import search_in
    from rejoinder_stream.alerts.digest_messages import digest_as_markdown
    from rejoinder_stream.alerts.webhooks import Webhook

    settings = load_settings(db=db)
    webhook = Webhook.of(settings) if send else None
    if send and not webhook:
        raise RejoinderError("There is no webhook to send it to. Set REJOINDER_WEBHOOK_URL.")
    with rejoinder.open(settings.db) as reader:
        last_hours = reader.totals().set_index("subreddit")["last_hour"]
        if subreddit is None and len(last_hours) != 1:
            some = ", ".join(last_hours.index[:10]) or "none yet"
            raise RejoinderError(f"Name a community. The store has: {some}.")
        names = search_in(reader, [subreddit or last_hours.index[0]], None, None).subreddits
        if len(names) > 1:
            raise RejoinderError("A digest is of one community. Name just one.")
        if (last_hour := last_hours[names[0]].to_pydatetime()) == UNKNOWN_TIME:
            raise RejoinderError(
                f"The comments of {names[0]} have no times, so none lies in a week. "
                "Replay them into a new store with --column time=NAME."
            )
        end = moment("--until", until, end=True) or last_hour + timedelta(hours=1)
        week = digest(reader, names[0], end, weeks)
    if not week.comments:
        raise RejoinderError(
            f"That week has no tagged comment ({week.heading}). "
            f"Give another --until: the newest is of {last_hour:%Y-%m-%d}."
        )
    if webhook:
        webhook.send_digest(week)
        notices.print(printable(f"Sent the digest of {week.heading}."))
    elif as_json:
        print_json(week)
    else:
        print("\n".join(map(printable, digest_as_markdown(week).split("\n"))))
