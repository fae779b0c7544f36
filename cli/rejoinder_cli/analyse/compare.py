from typing import Annotated

from typer import Argument, Option

from rejoinder.errors import RejoinderError
from rejoinder_cli.options import Db, Json, Measures, Since, Until
from rejoinder_cli.terminal import print_json, print_table, printable


def compare(
    subreddit: Annotated[str, Argument(help="The first subreddit, or the only one.")],
    other: Annotated[str | None, Argument(help="A second subreddit.")] = None,
    split: Annotated[
        str | None,
        Option(help="Compare the time before this ISO date or hour with the time from it."),
    ] = None,
    measure: Measures = None,
    since: Since = None,
    until: Until = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Compare two subreddits, or two periods of one, with intervals clustered by thread."""
    import rejoinder
    from rejoinder import comparison
    from rejoinder.search import moment
    from rejoinder.settings import load_settings
    from rejoinder_cli.analyse.correction_notes import print_notes
    from rejoinder_cli.analyse.filters import joined_rollup, search_in

    if (other is None) == (split is None):
        raise RejoinderError("Give either a second subreddit or --split DATE.")
    with rejoinder.open(load_settings(db=db).db) as reader:
        sides = [
            search_in(reader, [name], since, until) for name in (subreddit, other or subreddit)
        ]
        names = sides[0].subreddits[0], sides[1].subreddits[0]
        if at := moment("--split", split):
            sides = list(sides[0].split(at))
            names = f"Before {split}", f"From {split}"
        first, second = (joined_rollup(reader, side) for side in sides)
        sample = reader.sample()
    for name, rollup in zip(names, (first, second), strict=True):
        if rollup.empty:
            raise RejoinderError(f"One side has no tagged comment: {name}. Choose other dates.")

    measures = map(comparison.measure_named, measure or comparison.USUAL_MEASURES)
    found = [comparison.compare(first, second, each, sample) for each in measures]
    if as_json:
        print_json({"first": names[0], "second": names[1], "comparisons": found})
        return
    header = "Measure", *names, "Difference", "95% interval", "Basis"
    print_table(header, ((*each.cells, each.basis) for each in found))
    print(printable(f"\n{names[0]}: {found[-1].first}. {names[1]}: {found[-1].second}."))
    print_notes(found)
