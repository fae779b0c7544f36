"""Comments a second in one process: uv run benchmarks/pipeline.py DUMP

With constants in place of the model, the figure is what one worker can feed to a fast Triton.
"""

import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from rejoinder.model_card import ModelCard
from rejoinder.store.writer import Store
from rejoinder.tagging import Tagger, Tagging, Turn
from rejoinder.tagset import TAGS
from rejoinder_inference.bundle import load_bundle
from rejoinder_inference.local_tagger import LocalTagger
from rejoinder_stream.pipeline import Pipeline
from rejoinder_stream.replay import replay
from rejoinder_stream.sources.discovery import find_sources
from rejoinder_stream.sources.source import Selection
from tests.invented import PSEUDONYMS
from tests.services.postgres import Postgres, find_programs


class Constants:
    version, context_size, card = "constants", 1, ModelCard()

    def tag(self, turns: Sequence[Turn]) -> dict[int, Tagging]:
        tagging = Tagging((0.5,) * len(TAGS), frozenset({"Answer"}), 10, 0.5)
        return {place: tagging for place, turn in enumerate(turns) if turn.tags is None}


def rate(dump: Path, db: str, tagger: Tagger) -> str:
    with Store(db) as store:
        pipeline, start = Pipeline(store, tagger), time.monotonic()
        replay(find_sources([dump], PSEUDONYMS), pipeline, Selection())
        return f"{pipeline.tally.tagged / (time.monotonic() - start):,.0f} comments a second"


if __name__ == "__main__":
    dump = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder, Postgres(find_programs()) as postgres:
        print("The model, SQLite:", rate(dump, f"{folder}/run.db", LocalTagger(load_bundle())))
        print("Constants, PostgreSQL:", rate(dump, postgres.new_database(), Constants()))
