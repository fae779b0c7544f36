import sys

from rejoinder.errors import RejoinderError
from rejoinder_cli.options import Db


def labels(db: Db = None) -> None:
    """Print the Audit page's ratings as a CSV that `train` and `evaluate` take with --db."""
    import rejoinder
    from rejoinder.analysis.audit import LABEL_COLUMNS, consensus
    from rejoinder.settings import load_settings
    from rejoinder.spreadsheets import write_csv

    with rejoinder.open(load_settings(db=db).db) as reader:
        ratings = [rating for rating, _ in reader.comments().ratings()]
    if not ratings:
        raise RejoinderError(
            "This store holds no ratings. Give some on the dashboard's Audit page."
        )
    write_csv(sys.stdout, LABEL_COLUMNS, consensus(ratings))
