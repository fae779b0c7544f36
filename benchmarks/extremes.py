"""Records at and past the limits, with every model: uv run benchmarks/extremes.py

Each file also holds an ordinary comment after it, which must be tagged. Each run is a process under
a cap on memory.
"""

import gzip
import tempfile
from pathlib import Path

from benchmarks.timing import apart, with_every_model
from rejoinder_stream.sources.fields import MAX_TEXT_CHARACTERS
from tests.invented import comments_in, dump_comment, dump_submission, ndjson, select


def filled(unit, characters=MAX_TEXT_CHARACTERS):
    return [ndjson([dump_comment("extreme", body=(unit * characters)[:characters])])]


CASES = {
    "the longest prose": filled("I stayed at home because it rained, but they went out. "),
    "the longest text, all marks": filled("!"),
    "the longest text, all paragraphs": filled("No.\n\n"),
    "the longest text, all quote marks": filled(">"),
    "the longest text, all brackets": filled("[a]("),
    "the longest text, all emphasis": filled("*a **b "),
    "a text one character longer": filled("a", MAX_TEXT_CHARACTERS + 1),
    "JSON a million deep": [b"[" * 10**6 + b"\n"],
    "a line of 2 GB": [b"x" * 10**7] * 200 + [b"\n"],
}


if __name__ == "__main__":
    for name, pieces in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            dump, db = Path(folder, "dump.gz"), f"{folder}/run.db"
            packed = {piece: gzip.compress(piece) for piece in set(pieces)}
            before, after = (
                gzip.compress(ndjson([r])) for r in (dump_submission(), dump_comment("a"))
            )
            dump.write_bytes(b"".join([before, *map(packed.get, pieces), after]))
            spent, peak = apart(with_every_model, dump, db)
            assert "a" in comments_in(db)
            causes = [row["cause"] for row in select(db, "SELECT cause FROM rejected")]
            assert not select(db, "SELECT name FROM posts WHERE failure IS NOT NULL"), name
            print(f"{name:34}{spent:5.1f} s {peak:5.0f} MB  {causes or 'read'}", flush=True)
