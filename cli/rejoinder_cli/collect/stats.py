"""The closing count of a run."""

from collections.abc import Iterator
from contextlib import contextmanager

from rejoinder.wording import counted
from rejoinder_cli.terminal import notices, print_json
from rejoinder_stream.pipeline.stats import RunStats


@contextmanager
def closing_count(stats: RunStats, as_json: bool, published: bool = False) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        _print(stats, as_json, published)
        again = "starts over, and nothing is counted twice" if published else "resumes from here"
        notices.print(f"Stopped. The same command {again}.")
        raise
    _print(stats, as_json, published)


def _print(stats: RunStats, as_json: bool, published: bool) -> None:
    skipped, rejected = +stats.skipped, +stats.rejected
    verb, count = ("published", stats.comments) if published else ("tagged", stats.tagged)
    if as_json:
        print_json(
            {
                "read": stats.comments,
                "submissions": stats.submissions,
                verb: count,
                "retagged": stats.retagged,
                "without_parent": stats.without_parent,
                "skipped": skipped.total(),
                "rejected": rejected.total(),
                "skipped_because": dict(skipped),
                "rejected_because": dict(rejected),
            }
        )
        return
    retagged = f"{stats.retagged:,} tagged again, " if stats.retagged else ""
    print(
        f"Read {counted(stats.comments, 'comment')} and "
        f"{counted(stats.submissions, 'submission')}: "
        f"{count:,} {verb}, {retagged}{skipped.total():,} skipped, "
        f"{rejected.total():,} rejected."
    )
    for outcome, causes in (("skipped", skipped), ("rejected", rejected)):
        for cause, times in causes.most_common():
            print(f"  {times:,} {outcome}: {cause}")
    if stats.without_parent:
        print(
            f"  {stats.without_parent:,} tagged without a parent's text, so without responsiveness"
        )
    if rejected:
        print('To see where, query this store with "SELECT * FROM rejected".')
