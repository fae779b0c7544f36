from typing import Annotated

from typer import Argument

from rejoinder.errors import RejoinderError
from rejoinder_cli.options import Db, Json, Measures, Since, Until
from rejoinder_cli.terminal import print_json, print_table


def estimate(
    subreddits: Annotated[
        list[str] | None, Argument(help="The communities to take together. Default: all.")
    ] = None,
    measure: Measures = None,
    since: Since = None,
    until: Until = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Estimate shares and means, corrected for the model's errors by a labelled sample."""
    import rejoinder
    from rejoinder import estimates
    from rejoinder.comparison import USUAL_MEASURES, measure_named
    from rejoinder.settings import load_settings
    from rejoinder_cli.analyse.correction_notes import print_notes
    from rejoinder_cli.analyse.filters import joined_rollup, search_in

    with rejoinder.open(load_settings(db=db).db) as reader:
        rollup = joined_rollup(reader, search_in(reader, subreddits, since, until))
        sample = reader.sample()
    if rollup.empty:
        raise RejoinderError("No tagged comment with a time matches. Widen the filters.")

    measures = map(measure_named, measure or USUAL_MEASURES)
    found = [estimates.estimate(rollup, each, sample) for each in measures]
    if as_json:
        print_json({"estimates": found})
        return
    header = "Measure", "Estimate", "95% interval", "The model's own", "Basis"
    print_table(header, (each.cells for each in found))
    print_notes(found)
