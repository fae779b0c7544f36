"""The closing count of a run."""

from collections.abc import Iterator
from contextlib import contextmanager

from rejoinder.wording import counted
from rejoinder_cli.terminal import notices, print_json
from rejoinder_stream.pipeline import Tally


@contextmanager
def closing_count(tally: Tally, as_json: bool) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        _print(tally, as_json)
        notices.print("Stopped. Nothing is lost: the same command resumes from here.")
        raise
    _print(tally, as_json)


def _print(tally: Tally, as_json: bool) -> None:
    skipped, rejected = +tally.skipped, +tally.rejected
    if as_json:
        print_json(
            {
                "read": tally.comments,
                "submissions": tally.submissions,
                "tagged": tally.tagged,
                "retagged": tally.retagged,
                "skipped": skipped.total(),
                "rejected": rejected.total(),
                "skipped_because": dict(skipped),
                "rejected_because": dict(rejected),
            }
        )
        return
    retagged = f"{tally.retagged:,} tagged again, " if tally.retagged else ""
    print(
        f"Read {counted(tally.comments, 'comment')} and "
        f"{counted(tally.submissions, 'submission')}: "
        f"{tally.tagged:,} tagged, {retagged}{skipped.total():,} skipped, "
        f"{rejected.total():,} rejected."
    )
    for outcome, causes in (("skipped", skipped), ("rejected", rejected)):
        for cause, count in causes.most_common():
            print(f"  {count:,} {outcome}: {cause}")
    if rejected:
        print('To see where: rejoinder query "SELECT * FROM rejected"')
