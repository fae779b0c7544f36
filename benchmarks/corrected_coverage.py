"""How often corrected intervals hold the truth.

uv run python -m benchmarks.corrected_coverage [RUNS]
"""

import sys

from tests.simulated_labels import STRONG, WEAK, coverage

CASES = {
    "weak tagger, 400 threads, 200 labels": {"tagger": WEAK},
    "strong tagger, 400 threads, 200 labels": {"tagger": STRONG},
    "weak tagger, 400 threads, 60 labels": {"labels": 60},
    "strong tagger, 150 threads, 400 labels": {"tagger": STRONG, "threads": 150, "labels": 400},
    "weak tagger, 400 threads, 200 labels, uneven chances": {"is_uneven": True},
}

if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    print(
        "Each side has | share | difference | uncorrected difference | narrower than labels alone"
    )
    for name, case in CASES.items():
        found = coverage(runs, **case)
        covered = (f"{found[each]:.1%}" for each in ("share", "difference", "uncorrected"))
        print(name, *covered, f"{1 - found['width']:.0%}", sep=" | ", flush=True)
