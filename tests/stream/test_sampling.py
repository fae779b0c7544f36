from collections import Counter
from datetime import timedelta
from itertools import cycle

import pytest

from rejoinder.domain.post import Site
from rejoinder.progress import TimeLeft
from rejoinder.store.writer import Store
from rejoinder_stream.pipeline.pipeline import Pipeline
from rejoinder_stream.pipeline.replay import batches, replay
from rejoinder_stream.sources.files.discovery import find_sources
from rejoinder_stream.sources.source import Selection
from tests.invented import (
    PSEUDONYMS,
    START,
    ContextHashTagger,
    comments_in,
    dump_discussions,
    write_dump,
)


def test_a_sample_takes_whole_threads_and_a_larger_one_adds_to_it(tmp_path, run):
    records = dump_discussions(600, threads=200)
    files = [write_dump(tmp_path / "RS", records[:200]), write_dump(tmp_path / "RC", records[200:])]
    sizes, taken, shown = Counter(r["link_id"][3:] for r in records[200:]), [], []
    for share in (0.1, 0.5):
        with Store("store.db") as store:
            pipeline = Pipeline(store, ContextHashTagger())
            sources = find_sources(files, PSEUDONYMS)
            replay(sources, pipeline, Selection(share=share), None, lambda _, x: shown.append(x))
        threads = Counter(row["thread_id"] for row in comments_in("store.db").values())
        assert threads.items() <= sizes.items()
        assert pipeline.stats.without_parent == 0
        assert abs(len(threads) / len(sizes) - share) < 0.08
        assert shown == sorted(shown)  # over all the files, and not anew for each
        taken.append(threads.total())
        shown.clear()
    assert pipeline.stats.tagged == taken[1] - taken[0]
    assert "give 0.05" in run("replay", files[1], "--sample", 5).error


@pytest.mark.parametrize(
    "selection",
    [
        Selection(frozenset({"field"})),
        Selection(since=START + timedelta(minutes=9), before=START + timedelta(minutes=30)),
        Selection(share=0.5),
        Selection(share=0.5, site="bikes.example"),
    ],
    ids=["subreddit", "period", "sample", "another site"],
)
def test_a_filter_keeps_the_same_posts_of_a_dump_however_they_are_spelled(tmp_path, selection):
    spellings = cycle(
        [
            lambda record: {},
            lambda record: {"subreddit": " Field", "created_utc": str(record["created_utc"])},
            lambda record: {"subreddit": "field", "created_utc": record["created_utc"] * 1000.0},
            lambda record: {"link_id": 1295} if "body" in record else {"id": f"t3_{record['id']}"},
            lambda record: {"subreddit": "field", "score": float("nan")},
        ]
    )
    records = [record | next(spellings)(record) for record in dump_discussions(60)]
    dump = write_dump(tmp_path / "RC", [*records, b"{broken"])
    (source,) = find_sources([dump], PSEUDONYMS, selection.site and Site(selection.site))
    *posts, rejection = (entry.record for entry in source.read())
    (batch,) = batches(source, selection, 0, None)
    assert batch.posts == list(filter(selection.keeps, posts))
    assert 0 < batch.filtered_out == 70 - len(batch.posts) < 70
    assert (batch.rejections, batch.position) == ([rejection], 71)


def test_the_time_left_follows_the_pace_and_not_a_resumed_part():
    now = [0.0]
    left = TimeLeft(lambda: now[0])
    assert left.at(0.5) == ""
    now[0] = 600
    assert left.at(0.52) == "about 4 h 0 min left"
    assert left.at(0.1) == ""
    now[0] = 610
    assert left.at(0.55) == "about 10 s left"
