"""The pipeline with everything in this process."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version as release_of

from rejoinder.pseudonyms import Pseudonyms
from rejoinder.settings import Settings
from rejoinder.store.versions import ModelOrigin
from rejoinder.store.writer import Store
from rejoinder_inference.annotator import Annotator
from rejoinder_stream.pipeline.pipeline import Pipeline


@contextmanager
def embedded_pipeline(
    settings: Settings, pseudonyms: Pseudonyms | None, replaces_model: bool = False
) -> Iterator[Pipeline]:
    """Open the store for the settings' model. A store of another model is refused at once."""
    tagger = Annotator.load(settings.model, settings.device)
    origin = ModelOrigin(None if settings.model else release_of("rejoinder"), replaces_model)
    with Store(settings.db) as store:
        if pseudonyms:
            store.require_secret(pseudonyms.fingerprint)
        pipeline = Pipeline(store, tagger, None, settings.alert_threshold, origin, pseudonyms)
        pipeline.adopt_model()
        yield pipeline
