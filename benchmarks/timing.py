"""What the benchmarks share: samples of whole threads, timed runs, and ratios with their spread."""

import json
import multiprocessing
import random
import re
import resource
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from backports import zstd

from rejoinder.domain.tagging import Tagger, Turn
from rejoinder.store.writer import Store
from rejoinder_cli.app import collect_garbage_seldom
from rejoinder_inference.annotator import Annotator
from rejoinder_stream.pipeline.pipeline import Pipeline
from rejoinder_stream.pipeline.replay import replay
from rejoinder_stream.sources.files.discovery import find_sources
from rejoinder_stream.sources.source import Selection
from tests.invented import PSEUDONYMS, write_dump

MEMORY_CAP = 2_000_000_000  # bytes, used or only reserved: Arrow reserves half of it

_MOST_OF_A_THREAD = 100


def records_in(folder: Path) -> list[dict]:
    """Submissions, then comments in order of time."""
    plain = (line for path in sorted(folder.glob("*.ndjson")) for line in path.open("rb"))
    packed = (line for path in sorted(folder.glob("*.zst")) for line in zstd.open(path))
    lines = chain(plain, packed)
    return sorted(map(json.loads, lines), key=lambda r: ("body" in r, float(r["created_utc"])))


def sample(records: Sequence[dict], comments: int, seed: int) -> list[dict]:
    """Random threads, each from its start, so that replies have their parents."""
    threads = defaultdict(list)
    for place, record in enumerate(records):
        threads[record.get("link_id", record["id"]).removeprefix("t3_")].append(place)
    places: list[int] = []
    for thread in random.Random(seed).sample(sorted(threads), len(threads)):
        if len(places) < comments:
            places += threads[thread][:_MOST_OF_A_THREAD]
    return [records[place] for place in sorted(places)]


def turns_of(records):
    turns, places = [], {}
    titles = {f"t3_{record['id']}": record["title"] for record in records if "title" in record}
    for record in records:
        if record.get("body") in ("[deleted]", "[removed]"):
            continue
        if "body" in record:
            places[f"t1_{record['id']}"] = len(turns)
            parent, title = places.get(record["parent_id"]), titles.get(record["link_id"])
            turns.append(Turn(record["body"], parent, title=title))
        else:
            places[f"t3_{record['id']}"] = len(turns)
            text = f"{record['title']}\n\n{record.get('selftext') or ''}"
            turns.append(Turn(text, tags=frozenset(), is_submission=True))
    return turns


@contextmanager
def as_dump(records: Sequence[dict]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield write_dump(Path(folder) / "dump.ndjson", records)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def replay_seconds(dump: Path, tagger: Tagger, db: str | None = None) -> float:
    """From the file to the last commit, in a store that is new unless one is given."""
    collect_garbage_seldom()  # as the command does
    with tempfile.TemporaryDirectory() as folder, Store(db or f"{folder}/run.db") as store:
        sources = find_sources([dump], PSEUDONYMS)
        return seconds(replay, sources, Pipeline(store, tagger), Selection())


def with_every_model(dump: Path, db: str | None = None) -> float:
    tagger = Annotator.load()
    tagger.tag([Turn("This loads what is loaded on first use.")])
    return replay_seconds(dump, tagger, db)


def spread(values: Sequence[float], form: str) -> str:
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def apart(work: Callable[..., float], *arguments: object) -> tuple[float, float]:
    """What it returns, and its peak memory in MB, from a process of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_with_peak, work, *arguments).result()


def _with_peak(work: Callable[..., float], *arguments: object) -> tuple[float, float]:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    result = work(*arguments)
    # Not getrusage, whose peak starts from the parent's.
    kilobytes = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return result, int(kilobytes) / 1000
