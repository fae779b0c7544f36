from contextlib import suppress

from rejoinder_cli.options import Addresses, Db, Device, MetricsPort, Model, StdinSite
from rejoinder_cli.terminal import notices, printable


def watch(
    addresses: Addresses = None,
    db: Db = None,
    model: Model = None,
    device: Device = None,
    metrics_port: MetricsPort = None,
    site: StdinSite = "stdin",
) -> None:
    """Follow forums live and tag their comments, all in this process."""
    from rejoinder.pseudonyms import Pseudonyms
    from rejoinder.settings import load_settings
    from rejoinder_cli.collect.service import addresses_to_follow, expose_metrics, until_stopped
    from rejoinder_cli.collect.stats import closing_count
    from rejoinder_stream.alerts.digests import sending_digests
    from rejoinder_stream.alerts.dispatcher import delivering
    from rejoinder_stream.pipeline.live import LivePipeline
    from rejoinder_stream.sources.live.clock import Clock
    from rejoinder_stream.sources.live.collector import collect
    from rejoinder_stream.sources.live.forums import open_sources

    settings = load_settings(db=db, model=model, device=device)
    followed = addresses_to_follow(addresses, site, settings)
    pseudonyms = Pseudonyms.from_settings(settings)
    sources = open_sources(followed, settings, pseudonyms, Clock())

    from rejoinder_cli.collect.embedded import embedded_pipeline

    with (
        until_stopped(),
        embedded_pipeline(settings, pseudonyms) as pipeline,
        closing_count(pipeline.stats, as_json=False),
        suppress(KeyboardInterrupt),  # nothing resumes, as the count would otherwise say
        delivering(pipeline.store, settings),
        sending_digests(pipeline.store, settings),
    ):
        live = LivePipeline(pipeline, settings)
        expose_metrics(metrics_port, settings)
        names = ", ".join(map(str, followed))
        notices.print(printable(f"Watching {names}. `rejoinder status` shows progress."))
        collect(sources, live.store, live.process, settings, live.sweep)
        live.finish()
