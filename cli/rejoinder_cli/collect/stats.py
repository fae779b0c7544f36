"""The closing count of a run."""

from collections.abc import Iterator
from contextlib import contextmanager

from rejoinder.wording import counted
from rejoinder_cli.terminal import notices, print_json
from rejoinder_stream.pipeline.stats import FILTERED_OUT, READ_EARLIER, RunStats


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


def explain_shortfall(stats: RunStats) -> None:
    """Says why a run of files found no comment, or found almost no parent."""
    if not stats.comments and stats.skipped[FILTERED_OUT]:
        notices.print(
            "No comment passed the filters. Check --subreddit, --sample, --since and --until. "
            "The last two keep no comment whose time is unknown."
        )
    elif not stats.comments and stats.submissions and not stats.skipped[READ_EARLIER]:
        notices.print(
            "No comment was found, only submissions. Comments usually come in a file of their "
            "own. If these are comments, name their parents' column with --column parent=NAME."
        )
    elif stats.without_parent > max(0.8 * stats.tagged, 1):
        notices.print(
            "Almost no comment's parent was found. Give the file of submissions too, and whole "
            "threads: a sample, a search or one user's history leaves the parents out."
        )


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
