"""The closing count of a run."""

from collections.abc import Iterator
from contextlib import contextmanager

from rejoinder.wording import counted
from rejoinder_cli.terminal import notices, print_json
from rejoinder_stream.pipeline.stats import RunStats


@contextmanager
def closing_count(tally: RunStats, as_json: bool, published: bool = False) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        _print(tally, as_json, published)
        again = "starts over, and nothing is counted twice" if published else "resumes from here"
        notices.print(f"Stopped. The same command {again}.")
        raise
    _print(tally, as_json, published)


def _print(tally: RunStats, as_json: bool, published: bool) -> None:
    skipped, rejected = +tally.skipped, +tally.rejected
    verb, count = ("published", tally.comments) if published else ("tagged", tally.tagged)
    if as_json:
        print_json(
            {
                "read": tally.comments,
                "submissions": tally.submissions,
                verb: count,
                "retagged": tally.retagged,
                "without_parent": tally.without_parent,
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
        f"{count:,} {verb}, {retagged}{skipped.total():,} skipped, "
        f"{rejected.total():,} rejected."
    )
    for outcome, causes in (("skipped", skipped), ("rejected", rejected)):
        for cause, times in causes.most_common():
            print(f"  {times:,} {outcome}: {cause}")
    if tally.without_parent:
        print(
            f"  {tally.without_parent:,} tagged without a parent's text, so without responsiveness"
        )
    if rejected:
        print('To see where, query this store with "SELECT * FROM rejected".')
