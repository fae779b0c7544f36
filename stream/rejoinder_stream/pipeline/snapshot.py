"""All that a batch's results depend on, as it was when the batch was claimed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from rejoinder.domain.post import SUBMISSION
from rejoinder.domain.result import Result
from rejoinder.store.posts import StoredPost
from rejoinder.store.writer import Transaction


@dataclass(frozen=True, slots=True)
class Snapshot:
    version: str
    due: Mapping[str, StoredPost]
    ancestors: Mapping[str, StoredPost]
    submissions: Mapping[str, StoredPost]
    earlier: Mapping[str, Result]  # this model's results, for the due posts
    inherited: Mapping[str, Result]  # other models' results, for the due posts that have none
    ancestors_tags: Mapping[str, frozenset[str]]
    write_mark: object

    @classmethod
    def read(
        cls, transaction: Transaction, version: str, due: Mapping[str, StoredPost], levels: int
    ) -> "Snapshot":
        """Read the context of these posts, so many levels up."""
        ancestors: dict[str, StoredPost] = {}
        level = due
        for _ in range(max(levels, 1)):
            links = {stored.link for stored in level.values() if stored.link}
            level = transaction.posts.named(links - due.keys() - ancestors.keys())
            ancestors |= level
        known = {**due, **ancestors}
        openings = {SUBMISSION + stored.post.thread_id for stored in due.values()}
        submissions = {name: known[name] for name in openings & known.keys()}
        submissions |= transaction.posts.named(openings - known.keys())
        results = transaction.results(version)
        earlier = results.of(due)
        inherited = results.of_other_models(due.keys() - earlier.keys())
        tags, mark = results.tags_of(ancestors), transaction.write_mark()
        return cls(version, due, ancestors, submissions, earlier, inherited, tags, mark)

    @property
    def threads(self) -> set[str]:
        return {stored.post.thread_id for stored in self.due.values()}

    def outdated(self, transaction: Transaction, levels: int) -> set[str]:
        """Find the due posts that have changed since, or whose ancestors or title have."""
        if transaction.write_mark() == self.write_mark:
            return set()
        now = self.read(transaction, self.version, transaction.posts.named(self.due), levels)
        before, after = {**self.ancestors, **self.due}, {**now.ancestors, **now.due}
        changed = [
            name
            for name in before.keys() | after.keys()
            if _state(before.get(name)) != _state(after.get(name))
            or self.earlier.get(name) != now.earlier.get(name)
            or self.ancestors_tags.get(name) != now.ancestors_tags.get(name)
        ]
        retitled = {
            name
            for name in self.submissions.keys() | now.submissions.keys()
            if _claim(self.submissions.get(name)) != _claim(now.submissions.get(name))
        }
        changed += (n for n, each in before.items() if SUBMISSION + each.post.thread_id in retitled)
        return self.due.keys() & with_descendants(changed, before)


def with_descendants(names: Iterable[str], known: Mapping[str, StoredPost]) -> list[str]:
    """List these names, and then the known posts below them."""
    replies = defaultdict(list)
    for name, stored in known.items():
        replies[stored.link].append(name)
    found = list(names)
    for name in found:
        found += replies.pop(name, ())
    return found


def _state(stored: StoredPost | None) -> object:
    """A copy that is merely retrieved again changes none of this."""
    if stored is None:
        return None
    post = stored.post
    said = post.title, post.body, post.author, post.is_notice, post.created_at
    place = stored.link, stored.depth, stored.branch
    return said, place, stored.is_due, stored.change_distance, stored.failure


def _claim(submission: StoredPost | None) -> object:
    return submission and (submission.post.title, submission.post.author)
