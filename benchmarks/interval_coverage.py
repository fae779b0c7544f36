"""How often a 95% interval holds the truth: uv run benchmarks/interval_coverage.py"""

from itertools import product

from tests.simulated_threads import coverage

if __name__ == "__main__":
    for measure, shared, threads in product(
        ("hostile", "responsiveness"), (False, True), (60, 400)
    ):
        covered, given = coverage(measure, threads, shared, runs=1000)
        sides = "shared threads" if shared else "separate threads"
        print(
            f"{measure}, {threads} {sides}: {covered:.1%} of the {given:.0%} that get an interval"
        )
