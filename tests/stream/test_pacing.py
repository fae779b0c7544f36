import time

import pytest

from rejoinder_stream.replay import Pace, batches
from rejoinder_stream.sources.discovery import find_sources
from rejoinder_stream.sources.source import Selection
from tests.invented import PSEUDONYMS, dump_comment, write_dump


def test_comments_are_played_at_the_chosen_speed_and_long_lulls_are_cut(tmp_path, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    seconds = {"a": 0, "b": 1, "c": 120, "d": 10**7}
    records = [dump_comment(name, created_utc=10**9 + s) for name, s in seconds.items()]
    (source,) = find_sources([write_dump(tmp_path / "RC.ndjson", records)], PSEUDONYMS)

    pace = Pace(60, sleep=lambda wait: clock.append(clock.pop() + wait))
    played = [([p.id for p in b.posts], clock[0]) for b in batches(source, Selection(), 0, pace)]
    assert played == [(["a", "b"], 0), (["c"], pytest.approx(2)), (["d"], pytest.approx(12))]
