"""Reads invented exchanges, whose slots such as {group} are filled from slots.toml beside them."""

import random
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rejoinder_training.datasets.comment_labels import flag_targets
from rejoinder_training.datasets.corpus import Label, Thread
from rejoinder_training.datasets.related_corpora import exchange
from rejoinder_training.datasets.tables import Row

COLUMNS = {"kind", "text", "tags", "flags"}

_SLOT = re.compile(r"\{(\w+)\}")
_FILLINGS = 8  # of a row with slots
_REPEATS = 2.5  # of a row in an epoch, however it is filled
_HELD_OUT = 0.08  # of the rows, for dev and for test each


def read_invented(path: Path, rows: Sequence[Row]) -> Iterator[Thread]:
    file = path.with_name("slots.toml")
    slots = tomllib.loads(file.read_text("utf-8")) if file.exists() else {}
    for row in rows:
        rng = random.Random(row["text"])  # so that a new row moves no other row's split
        lot = rng.random()
        split = "dev" if lot < _HELD_OUT else "test" if lot < 2 * _HELD_OUT else "train"
        tags = None if row["tags"] == "-" else row.tags("tags")
        label = Label(tags, targets=flag_targets(row), source=row["kind"], is_random=False)
        texts = {column: row[column].replace(r"\n", "\n") for column in ("parent", "text")}
        names = sorted({name for text in texts.values() for name in _SLOT.findall(text)})
        if unknown := [name for name in names if name not in slots]:
            raise row.fault(f"{{{unknown[0]}}} is not a slot. List its words in {file}.")
        fillings = _FILLINGS if names else 1
        for _ in range(fillings):
            words = {name: rng.choice(slots[name]) for name in names}
            cells = {column: _fill(text, words) for column, text in texts.items()}
            filled = replace(row, cells={**cells, "split": split})
            thread = exchange(path, filled, f"invented-{lot}", label, _REPEATS / fillings)
            yield replace(thread, by_people=False, is_invented=True)


def _fill(text: str, words: dict[str, str]) -> str:
    return _SLOT.sub(lambda slot: words[slot[1]], text)
