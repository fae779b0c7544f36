"""The pipeline with everything in this process."""

from collections.abc import Iterator
from contextlib import contextmanager

from rejoinder.pseudonyms import Pseudonyms
from rejoinder.settings import Settings
from rejoinder.store.writer import Store
from rejoinder_inference.bundle import load_bundle
from rejoinder_inference.local_tagger import LocalTagger
from rejoinder_stream.pipeline import Pipeline


@contextmanager
def embedded_pipeline(settings: Settings, pseudonyms: Pseudonyms) -> Iterator[Pipeline]:
    tagger = LocalTagger(load_bundle(settings.model))
    with Store(settings.db) as store:
        store.require_secret(pseudonyms.fingerprint)
        yield Pipeline(store, tagger)
