from typing import Annotated

from typer import Option

from rejoinder_cli.options import Db, Kafka, MetricsPort


def worker(
    db: Db = None,
    kafka: Kafka = None,
    triton: Annotated[
        str | None,
        Option(help="Triton's gRPC address. Default: REJOINDER_TRITON, or 127.0.0.1:8001."),
    ] = None,
    metrics_port: MetricsPort = None,
) -> None:
    """Tag the posts in Kafka through Triton. Run several to share the partitions."""
    from rejoinder.pseudonyms import Pseudonyms
    from rejoinder.settings import load_settings
    from rejoinder.store.versions import ModelOrigin
    from rejoinder_cli.collect.service import expose_metrics, shared_store, until_stopped
    from rejoinder_inference.triton.client import TritonTagger
    from rejoinder_stream.alerts.digests import sending_digests
    from rejoinder_stream.alerts.dispatcher import delivering
    from rejoinder_stream.kafka.broker import Broker
    from rejoinder_stream.kafka.worker import Worker
    from rejoinder_stream.outages import wait_out
    from rejoinder_stream.pipeline.live import LivePipeline
    from rejoinder_stream.pipeline.pipeline import Pipeline

    settings = load_settings(db=db, kafka=kafka, triton=triton)
    with until_stopped(), Broker(settings) as broker, shared_store(settings) as store:
        # A secret that is made up here would not be the one that the producers use.
        if pseudonyms := Pseudonyms.from_settings(settings) if settings.secret else None:
            wait_out(lambda: store.require_secret(pseudonyms.fingerprint))
        wait_out(broker.ensure_topics)
        expose_metrics(metrics_port, settings, broker)
        tagger = TritonTagger(settings.triton)
        # To deploy a model on Triton is to choose it for the stack's store.
        origin = ModelOrigin(is_replacement=True)
        pipeline = Pipeline(
            store, tagger, settings.batch_size, settings.alert_threshold, origin, pseudonyms
        )
        with delivering(store, settings), sending_digests(store, settings):
            Worker(settings, broker, LivePipeline(pipeline, settings)).run()
