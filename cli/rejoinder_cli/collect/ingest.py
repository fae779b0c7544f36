from rejoinder_cli.options import Db, Kafka, MetricsPort, Subreddits
from rejoinder_cli.terminal import notices, printable


def ingest(
    subreddits: Subreddits = None,
    db: Db = None,
    kafka: Kafka = None,
    metrics_port: MetricsPort = None,
) -> None:
    """Follow subreddits live and publish their posts to Kafka."""
    from rejoinder.pseudonyms import Pseudonyms
    from rejoinder.settings import load_settings
    from rejoinder_cli.collect import service
    from rejoinder_stream.kafka.broker import Broker
    from rejoinder_stream.kafka.producer import PostProducer
    from rejoinder_stream.outages import wait_out
    from rejoinder_stream.sources.live.ingestor import Ingestor
    from rejoinder_stream.sources.live.reddit import Reddit

    settings = load_settings(db=db, kafka=kafka)
    names = service.subreddits_to_follow(subreddits, settings)
    pseudonyms = Pseudonyms.from_settings(settings)
    reddit = Reddit(settings, pseudonyms)
    with (
        service.until_stopped(),
        Broker(settings) as broker,
        service.shared_store(settings) as store,
    ):
        wait_out(lambda: store.require_secret(pseudonyms.fingerprint))
        wait_out(broker.ensure_topics)
        service.expose_metrics(metrics_port, settings, broker)
        notices.print(printable(f"Publishing r/{', r/'.join(names)} to {broker.posts_topic}."))
        producer = PostProducer(broker, pseudonyms.fingerprint)
        Ingestor(names, reddit, store, producer.deliver, settings.poll_seconds).run()
