from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rejoinder.errors import RejoinderError
from rejoinder_cli.options import Db, Json, Model, PublishTo
from rejoinder_cli.terminal import progress_bar


def replay(
    paths: Annotated[list[Path], Argument(help="Dumps, ConvoKit corpora, or folders of them.")],
    db: Db = None,
    subreddit: Annotated[
        list[str] | None, Option(help="Keep only this subreddit. Can be repeated.")
    ] = None,
    since: Annotated[
        str | None, Option(help="Keep comments from this ISO date or time on (UTC unless it says).")
    ] = None,
    until: Annotated[
        str | None, Option(help="Keep comments up to this time, or to the end of this date.")
    ] = None,
    speed: Annotated[
        float | None, Option(min=0.001, help="Play the comments at this multiple of real time.")
    ] = None,
    model: Model = None,
    kafka: PublishTo = None,
    as_json: Json = False,
) -> None:
    """Tag dumps or ConvoKit corpora. Run it again to resume."""
    from rejoinder.pseudonyms import Pseudonyms
    from rejoinder.settings import load_settings
    from rejoinder_cli.tally import closing_count
    from rejoinder_stream.replay import Pace, replay
    from rejoinder_stream.sources.discovery import find_sources
    from rejoinder_stream.sources.source import Selection, subreddit_names

    names = frozenset(subreddit_names(subreddit or []))
    selection = Selection(names, _moment("--since", since), _moment("--until", until, end=True))
    if selection.since and selection.before and selection.since >= selection.before:
        raise RejoinderError("--since is later than --until, which leaves nothing. Swap them.")
    settings = load_settings(db=db, model=model, kafka=kafka)
    pseudonyms = Pseudonyms.from_settings(settings)
    sources = find_sources(paths, pseudonyms)

    pace = Pace(speed) if speed else None
    if kafka:
        from rejoinder_cli.publishing import publish

        publish(sources, selection, pace, settings, pseudonyms, as_json)
        return

    from rejoinder_cli.embedded import embedded_pipeline

    with (
        embedded_pipeline(settings, pseudonyms) as pipeline,
        closing_count(pipeline.tally, as_json),
        progress_bar() as show,
    ):

        def on_progress(task: str, done: float) -> None:
            show(f"{task}: {pipeline.tally.tagged:,} tagged", done)

        replay(sources, pipeline, selection, pace, on_progress)


def _moment(option: str, text: str | None, end: bool = False) -> datetime | None:
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise RejoinderError(
            f"{option} {text} is not an ISO date. Write it as 2024-01-31 or 2024-01-31T18:00."
        ) from None
    if end and len(text) <= len("YYYY-MM-DD"):
        moment += timedelta(days=1)
    return moment.replace(tzinfo=moment.tzinfo or UTC)
