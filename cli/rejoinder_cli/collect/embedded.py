"""The pipeline with everything in this process."""

from collections.abc import Iterator
from contextlib import contextmanager

from rejoinder.pseudonyms import Pseudonyms
from rejoinder.settings import Settings
from rejoinder.store.writer import Store
from rejoinder_inference.bundle import load_bundle
from rejoinder_inference.local_tagger import LocalTagger
from rejoinder_stream.pipeline.pipeline import Pipeline


@contextmanager
def embedded_pipeline(settings: Settings, pseudonyms: Pseudonyms | None) -> Iterator[Pipeline]:
    tagger = LocalTagger(load_bundle(settings.model))
    with Store(settings.db) as store:
        if pseudonyms:
            store.require_secret(pseudonyms.fingerprint)
        yield Pipeline(store, tagger, alert_threshold=settings.alert_threshold)
