"""The counts of a run."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from rejoinder.domain.post import Post, Rejection
from rejoinder.domain.result import Result

# Why a comment was not tagged.
NO_TEXT = "deleted or empty"
ALREADY_STORED = "already stored"
NOW_DATED = "already tagged, but their missing times are now filled in"
FILTERED_OUT = "outside the filters"
READ_EARLIER = "read in an earlier run"
SET_ASIDE = "set aside, since the model fails on it; `rejoinder status` says why"
UNKNOWN_LANGUAGE = "in a language that the model does not know"


@dataclass(slots=True)
class RunStats:
    """What has been committed."""

    comments: int = 0
    submissions: int = 0
    tagged: int = 0
    retagged: int = 0
    without_parent: int = 0  # of those first tagged
    skipped: Counter[str] = field(default_factory=Counter)
    rejected: Counter[str] = field(default_factory=Counter)

    def count_read(self, posts: Sequence[Post], rejections: Sequence[Rejection]) -> None:
        self.comments += sum(post.is_comment for post in posts)
        self.submissions += sum(not post.is_comment for post in posts)
        self.rejected.update(rejection.cause for rejection in rejections)

    def count_tagged(
        self, results: Mapping[str, Result | None], known: Collection[str], marked: Collection[str]
    ) -> None:
        """`known` had results before, and `marked` were known to be in another language."""
        for name, result in results.items():
            if result is None:
                self.skipped[UNKNOWN_LANGUAGE] += name not in marked
            elif name in known:
                self.retagged += 1
            else:
                self.tagged += 1
                self.without_parent += not result.context_complete
