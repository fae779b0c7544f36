"""What stands under a table of estimates."""

from collections import defaultdict
from collections.abc import Sequence

from rejoinder.comparison import Comparison
from rejoinder.estimates import Estimate


def print_notes(found: Sequence[Estimate | Comparison]) -> None:
    """Says once for each group of measures whether they are corrected."""
    measures = defaultdict(list)
    for each in found:
        measures[each.note].append(each.measure)
    print()
    for note, names in measures.items():
        print(note if len(measures) == 1 else f"{', '.join(names)}. {note}")
    if not any(each.is_corrected for each in found):
        print("`rejoinder labels --sample 200` draws a sample.")
