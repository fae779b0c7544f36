import time

import pytest

from rejoinder.store.writer import Store
from rejoinder_stream.pipeline.pipeline import Pipeline
from rejoinder_stream.pipeline.replay import Pace, batches, replay
from rejoinder_stream.sources.files.discovery import find_sources
from rejoinder_stream.sources.source import Selection
from tests.invented import PSEUDONYMS, ContextHashTagger, dump_comment, dump_discussions, write_dump


def test_comments_are_played_at_the_chosen_speed_and_long_lulls_are_cut(tmp_path, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    seconds = {"a": 0, "b": 1, "c": 120, "d": 10**7}
    records = [dump_comment(name, created_utc=10**9 + s) for name, s in seconds.items()]
    (source,) = find_sources([write_dump(tmp_path / "RC.ndjson", records)], PSEUDONYMS)

    pace = Pace(60, sleep=lambda wait: clock.append(clock.pop() + wait))
    played = [([p.id for p in b.posts], clock[0]) for b in batches(source, Selection(), 0, pace)]
    assert played == [(["a", "b"], 0), (["c"], pytest.approx(2)), (["d"], pytest.approx(12))]


def test_a_dump_without_submissions_is_tagged_as_it_is_read(tmp_path, db):
    comments = [record for record in dump_discussions(600) if "body" in record]
    sources = find_sources([write_dump(tmp_path / "RC.ndjson", comments)], PSEUDONYMS)
    with Store(db) as store:
        pipeline, seen = Pipeline(store, ContextHashTagger()), set()
        replay(
            sources,
            pipeline,
            Selection(),
            None,
            lambda *_: seen.add((pipeline.stats.comments, pipeline.stats.tagged)),
        )
    assert (256, 256) in seen
