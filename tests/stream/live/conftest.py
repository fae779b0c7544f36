from contextlib import ExitStack

import pytest

from rejoinder.settings import Settings
from rejoinder.store.writer import Store
from rejoinder_stream.pipeline.live import LivePipeline
from rejoinder_stream.pipeline.pipeline import Pipeline
from rejoinder_stream.sources.live.addresses import parse_addresses
from rejoinder_stream.sources.live.forums import open_sources
from rejoinder_stream.sources.live.ingestor import Ingestor
from tests.invented import PSEUDONYMS, ContextHashTagger
from tests.stream.live.following import SkippingClock


@pytest.fixture
def clock():
    return SkippingClock()


@pytest.fixture
def start(forum, clock):
    """Starts following the stand-in, and gives a function that goes on for some seconds."""
    with ExitStack() as stores:

        def start_ingestor(db="live.db", addresses=None, deliver=None, **changes):
            settings = Settings(**forum.settings | changes)
            store = stores.enter_context(Store(db))
            live = LivePipeline(Pipeline(store, ContextHashTagger()), settings)
            followed = parse_addresses(addresses or [forum.address])
            (source,) = open_sources(followed, settings, PSEUDONYMS, clock)
            ingestor = Ingestor(*source, store, deliver or live.process, settings, clock)

            def run_for(seconds):
                end = clock.monotonic() + seconds
                while clock.monotonic() < end:
                    if not ingestor.step():
                        clock.sleep(1)
                live.sweep()
                return ingestor

            return run_for

        yield start_ingestor
