from contextlib import suppress

from rejoinder_cli.options import Addresses, Db, Kafka, MetricsPort, StdinSite
from rejoinder_cli.terminal import notices, printable


def ingest(
    addresses: Addresses = None,
    db: Db = None,
    kafka: Kafka = None,
    metrics_port: MetricsPort = None,
    site: StdinSite = "stdin",
) -> None:
    """Follow forums live and publish their posts to Kafka."""
    from rejoinder.pseudonyms import Pseudonyms
    from rejoinder.settings import load_settings
    from rejoinder_cli.collect import service
    from rejoinder_cli.collect.stats import closing_count
    from rejoinder_stream.kafka.broker import Broker
    from rejoinder_stream.kafka.producer import PostProducer
    from rejoinder_stream.outages import wait_out
    from rejoinder_stream.sources.live.clock import Clock
    from rejoinder_stream.sources.live.collector import collect
    from rejoinder_stream.sources.live.forums import open_sources

    settings = load_settings(db=db, kafka=kafka)
    followed = service.addresses_to_follow(addresses, site, settings)
    pseudonyms = Pseudonyms.from_settings(settings)
    sources = open_sources(followed, settings, pseudonyms, Clock())
    with (
        service.until_stopped(),
        Broker(settings) as broker,
        service.shared_store(settings) as store,
    ):
        wait_out(lambda: store.require_secret(pseudonyms.fingerprint))
        wait_out(broker.ensure_topics)
        service.expose_metrics(metrics_port, settings, broker)
        names = ", ".join(map(str, followed))
        notices.print(printable(f"Publishing {names} to {broker.posts_topic}."))
        producer = PostProducer(broker, pseudonyms.fingerprint)
        with closing_count(producer.stats, False, published=True), suppress(KeyboardInterrupt):
            collect(sources, store, producer.deliver, settings)
