import shlex
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Option

import rejoinder
from rejoinder.errors import RejoinderError
from rejoinder.wording import counted
from rejoinder_cli.options import Db, Since, Subreddit, Until
from rejoinder_cli.terminal import notices, printable


def labels(
    sample: Annotated[
        int | None,
        Option(
            min=1, max=100_000, help="Draw this many comments at random, and print them as CSV."
        ),
    ] = None,
    measure: Annotated[
        list[str] | None,
        Option(
            help="What the sample's sheet asks: tags, responsiveness, abuse, a signal or a tag. "
            "Can be repeated. Default: the first three."
        ),
    ] = None,
    subreddit: Subreddit = None,
    since: Since = None,
    until: Until = None,
    seed: Annotated[int | None, Option(help="Makes the draw repeatable.")] = None,
    sheet: Annotated[
        Path | None, Option("--import", help="Store the labels in a sample's sheet.")
    ] = None,
    rater: Annotated[
        str | None,
        Option(
            help="Whose labels those are, to replace any earlier ones. Default: the file's name."
        ),
    ] = None,
    db: Db = None,
) -> None:
    """Draw a sample to label, take its labels back, or print ratings for `adapt` and `train`."""
    from rejoinder.settings import load_settings

    if sample and sheet:
        raise RejoinderError("Give --sample or --import, and not both.")
    if not sample and (measure or subreddit or since or until or seed is not None):
        raise RejoinderError("Those options describe a sample. Give --sample N too.")
    db = load_settings(db=db).db
    if sample:
        _draw(db, sample, measure, subreddit, since, until, seed)
    elif sheet:
        _import(db, sheet, (rater or "").strip())
    else:
        _print_ratings(db)


def _draw(
    db: str,
    size: int,
    measures: list[str] | None,
    subreddits: list[str] | None,
    since: str | None,
    until: str | None,
    seed: int | None,
) -> None:
    from rejoinder.store.feedback import Feedback
    from rejoinder_cli.analyse import label_sheet
    from rejoinder_cli.analyse.filters import search_in

    questions = label_sheet.questions_named(measures or label_sheet.USUAL_QUESTIONS)
    with rejoinder.open(db) as reader, closing(Feedback(db)) as feedback:
        names = feedback.draw(search_in(reader, subreddits, since, until), size, seed)
        label_sheet.write_sheet(sys.stdout, reader.comments(), names, questions)
    notices.print(
        f"Drew {counted(len(names), 'comment')}. Label them from the top, and skip none "
        f"({label_sheet.instructions(questions)}). Then run `rejoinder labels --import FILE`. "
        "Or label them on the dashboard's Audit page."
    )


def _import(db: str, sheet: Path, named: str) -> None:
    from rejoinder.analysis.labels import completed, contradicted
    from rejoinder.store.feedback import Feedback
    from rejoinder_cli.analyse.label_sheet import read_sheet

    rater = (named or sheet.stem.strip()).lower()
    with rejoinder.open(db) as reader, closing(Feedback(db)) as feedback:
        given, stored = read_sheet(sheet, reader.comments(), rater), reader.sample().labels
        # A file's name does not tell a rater's second thoughts from a second rater.
        if not named and (changed := contradicted(stored, given)):
            raise RejoinderError(
                f"{sheet.name} differs on {counted(len(changed), 'comment')} from the labels that "
                f"are stored for the rater {rater}. If it is another person's, give --rater NAME. "
                f"To replace those labels, give --rater {shlex.quote(rater)}."
            )
        feedback.rate(*completed(stored, given))
        sample = reader.sample()
    labelled = {each.comment_id for each in given}
    print(
        printable(f"Stored the labels of {counted(len(labelled), 'comment')} by {rater}. ")
        + f"{sample.labelled:,} of the {len(sample.drawn):,} drawn are now labelled."
    )
    if undrawn := labelled - {each.comment_id for each in sample.drawn}:
        notices.print(f"{len(undrawn):,} were never drawn, so they will correct no estimate.")


def _print_ratings(db: str) -> None:
    from rejoinder.analysis.audit import LABEL_COLUMNS, consensus
    from rejoinder.spreadsheets import write_csv

    with rejoinder.open(db) as reader:
        ratings = [rating for rating, _ in reader.comments().ratings()]
    if not ratings:
        raise RejoinderError(
            "This store holds no ratings of tags. Give some on the dashboard's Audit page, "
            "or draw a sample with --sample N."
        )
    write_csv(sys.stdout, LABEL_COLUMNS, consensus(ratings))
