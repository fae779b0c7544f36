"""`replay` on ten times the comments: uv run benchmarks/scaling.py FOLDER_OF_NDJSON

The larger dump is ten copies of the smaller, each with its own ids and a word of its own in every
text, so that no cache helps it. Loading the model is not timed.
"""

import sys
from pathlib import Path

from benchmarks.timing import (
    apart,
    as_dump,
    records_in,
    sample,
    spread,
    with_every_model,
)

ROUNDS, COMMENTS = 3, 1000


def copies(records, count):
    for number in range(count):
        for record in records:
            ids = {
                k: f"{record[k]}x{number}" for k in ("id", "parent_id", "link_id") if k in record
            }
            said = {k: v for k in ("body", "title") if (v := record.get(k, "["))[:1] != "["}
            yield record | ids | {key: f"{text} {number}" for key, text in said.items()}


if __name__ == "__main__":
    records, rounds = records_in(Path(sys.argv[1])), []
    for seed in range(ROUNDS):
        some = sample(records, COMMENTS, seed)
        with as_dump(copies(some, 1)) as small, as_dump(copies(some, 10)) as large:
            rounds.append((*apart(with_every_model, small), *apart(with_every_model, large)))
        print("{:.1f} s and {:.0f} MB, then {:.1f} s and {:.0f} MB".format(*rounds[-1]), flush=True)
    print("times the time", spread([c / a for a, _, c, _ in rounds], ".1f"))
    print("times the peak memory", spread([d / b for _, b, _, d in rounds], ".2f"))
