"""What `replay --kafka` and `demo --kafka` do."""

from collections.abc import Sequence

from rejoinder.pseudonyms import Pseudonyms
from rejoinder.settings import Settings
from rejoinder_cli.collect.stats import closing_count, explain_shortfall
from rejoinder_cli.terminal import progress_bar
from rejoinder_stream.kafka.broker import Broker
from rejoinder_stream.kafka.producer import PostProducer
from rejoinder_stream.pipeline.replay import Pace
from rejoinder_stream.sources.source import Selection, Source


def publish(
    sources: Sequence[Source],
    selection: Selection,
    pace: Pace | None,
    settings: Settings,
    pseudonyms: Pseudonyms,
    as_json: bool,
) -> None:
    with Broker(settings) as broker:
        broker.ensure_topics()  # not waited out: at the start, a wrong address is likelier
        producer = PostProducer(broker, pseudonyms.fingerprint)
        with closing_count(producer.stats, as_json, published=True), progress_bar() as show:
            producer.replay(sources, selection, pace, show)
    explain_shortfall(producer.stats)
