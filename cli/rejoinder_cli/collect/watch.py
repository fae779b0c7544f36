from rejoinder_cli.options import Db, MetricsPort, Model, Subreddits
from rejoinder_cli.terminal import notices, printable


def watch(
    subreddits: Subreddits = None,
    db: Db = None,
    model: Model = None,
    metrics_port: MetricsPort = None,
) -> None:
    """Follow subreddits live and tag their comments, all in this process."""
    from rejoinder.pseudonyms import Pseudonyms
    from rejoinder.settings import load_settings
    from rejoinder_cli.collect.service import expose_metrics, subreddits_to_follow, until_stopped
    from rejoinder_stream.alerts.dispatcher import delivering
    from rejoinder_stream.pipeline.live import LivePipeline
    from rejoinder_stream.sources.live.ingestor import Ingestor
    from rejoinder_stream.sources.live.reddit import Reddit

    settings = load_settings(db=db, model=model)
    names = subreddits_to_follow(subreddits, settings)
    pseudonyms = Pseudonyms.from_settings(settings)
    reddit = Reddit(settings, pseudonyms)

    from rejoinder_cli.collect.embedded import embedded_pipeline

    with (
        until_stopped(),
        embedded_pipeline(settings, pseudonyms) as pipeline,
        delivering(pipeline.store, settings),
    ):
        live = LivePipeline(pipeline, settings)
        expose_metrics(metrics_port, settings)
        notices.print(
            printable(f"Watching r/{', r/'.join(names)}. `rejoinder status` shows progress.")
        )
        Ingestor(names, reddit, live.store, live.process, settings.poll_seconds).run(live.sweep)
