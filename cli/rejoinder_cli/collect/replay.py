from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rejoinder.errors import RejoinderError
from rejoinder.search import period
from rejoinder_cli.options import Db, Device, Json, Model, PublishTo, Since, Subreddit, Until
from rejoinder_cli.terminal import progress_bar


def replay(
    paths: Annotated[
        list[Path],
        Argument(help="Dumps, JSON, tables, ConvoKit corpora, or folders or zips of them."),
    ],
    db: Db = None,
    subreddit: Subreddit = None,
    site: Annotated[
        str | None,
        Option(
            help="The site that the files are from: reddit.com, a host or any name. "
            "Default: what each file says, or else its name."
        ),
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="ROLE=NAME",
            help="Name a table's column or a JSON key, as in text=raw. Can be repeated.",
        ),
    ] = None,
    since: Since = None,
    until: Until = None,
    sample: Annotated[
        float,
        Option(
            help="Keep this share of the threads, whole, as in 0.05. "
            "Every run takes the same ones, and a larger share includes them."
        ),
    ] = 1.0,
    speed: Annotated[
        float | None, Option(min=0.001, help="Play the comments at this multiple of real time.")
    ] = None,
    model: Model = None,
    device: Device = None,
    kafka: PublishTo = None,
    as_json: Json = False,
) -> None:
    """Tag the comments in saved files. Run it again to resume."""
    from rejoinder.pseudonyms import Pseudonyms
    from rejoinder.settings import load_settings
    from rejoinder_cli.collect.stats import closing_count, explain_shortfall
    from rejoinder_stream.pipeline.replay import Pace, replay
    from rejoinder_stream.sources.files.discovery import find_sources
    from rejoinder_stream.sources.files.namesakes import keep_forums_apart
    from rejoinder_stream.sources.files.tables.columns import given_columns
    from rejoinder_stream.sources.source import Selection, given_site, subreddit_names

    if not 0 < sample <= 1:
        raise RejoinderError(f"--sample {sample:g} is not a share. For 5%, give 0.05.")
    names = frozenset(subreddit_names(subreddit or []))
    given = None if site is None else given_site(site)
    selection = Selection(names, *period(since, until), given.name if given else None, sample)
    settings = load_settings(db=db, model=model, device=device, kafka=kafka)
    pseudonyms = Pseudonyms.from_settings(settings)
    sources = find_sources(paths, pseudonyms, given, given_columns(column or []))

    pace = Pace(speed) if speed else None
    if kafka:
        from rejoinder_cli.collect.publishing import publish

        publish(sources, selection, pace, settings, pseudonyms, as_json)
        return

    from rejoinder_cli.collect.embedded import embedded_pipeline

    with (
        embedded_pipeline(settings, pseudonyms) as pipeline,
        closing_count(pipeline.stats, as_json),
        progress_bar() as show,
    ):

        def on_progress(task: str, done: float) -> None:
            show(f"{task}: {pipeline.stats.tagged:,} tagged", done)

        keep_forums_apart(sources, pipeline.store)
        replay(sources, pipeline, selection, pace, on_progress)
    explain_shortfall(pipeline.stats)
