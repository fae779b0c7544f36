"""Rebuilds branches around the posts that are due, and works out how far a change reaches."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from rejoinder.domain.post import SUBMISSION, Post
from rejoinder.domain.result import Result
from rejoinder.domain.stance import Position
from rejoinder.domain.tagging import Rhetoric, Tagging, Turn, turn_of
from rejoinder.store.posts import StoredPost
from rejoinder.store.queue import Change
from rejoinder_stream.pipeline.snapshot import Snapshot


class Settled(NamedTuple):
    stored: StoredPost
    change: Change | None  # what makes its replies due, if anything does
    earlier_branch: str | None


class Branches:
    """Due posts and their ancestors, as turns for a tagger."""

    def __init__(self, snapshot: Snapshot, context_size: int) -> None:
        due = {name: _as_readable(stored) for name, stored in snapshot.due.items()}
        self._known = {n: _as_readable(stored) for n, stored in snapshot.ancestors.items()} | due
        # What cannot be read again keeps another model's result, or a retag would flatter a trend.
        self.carried = {n: r for n, r in snapshot.inherited.items() if self._is_unreadable(n, r)}
        # Its own text is then no news, though its replies must still be tagged by this model.
        self._due = due | {name: due[name]._replace(change_distance=1) for name in self.carried}
        self._known |= self._due
        self._submissions = {_thread_of(s.post): s.post for s in snapshot.submissions.values()}
        self._earlier = {**self.carried, **snapshot.earlier}
        self._tags_above = snapshot.ancestors_tags
        self._context_size = context_size
        links = {name: stored.link for name, stored in self._known.items()}
        self._order = [name for path in _upward_paths(links) for name in reversed(path)]
        # A post without text is no context, so its replies start branches of their own.
        spoken = [name for name in self._order if self._known[name].post.text]
        self._places = {name: place for place, name in enumerate(spoken)}
        self.turns = [self._turn(self._known[name]) for name in spoken]
        self._to_tag = {
            n: place for n, place in self._places.items() if self.turns[place].tags is None
        }
        # A comment that needs only a stance goes twice, so that its replies see the tags it keeps.
        waiting = list(filter(self._lacks_position, spoken))
        self._for_stance = {name: place for place, name in enumerate(waiting, len(spoken))}
        self.turns += [replace(self.turns[self._places[name]], tags=None) for name in waiting]

    def results(self, taggings: Mapping[int, Tagging]) -> dict[str, Result | None]:
        """None for a comment in a language that the model does not know."""
        return {name: self._result(name, taggings[place]) for name, place in self._to_tag.items()}

    def positions(self, taggings: Mapping[int, Tagging]) -> dict[str, Result]:
        """The earlier results of the comments that needed only a stance, with that stance."""
        return {
            name: self._earlier[name]._replace(position=self._position(name, taggings[place]))
            for name, place in self._for_stance.items()
        }

    def rhetoric(self, taggings: Mapping[int, Tagging]) -> dict[str, Rhetoric]:
        places = self._to_tag | self._for_stance
        return {
            name: found for name, place in places.items() if (found := taggings[place].rhetoric)
        }

    def settle(self, taggings: Mapping[int, Tagging]) -> list[Settled]:
        """Each due post's place, and what its replies must do about it, parents first."""
        settled: dict[str, Settled] = {}
        for name in filter(self._due.__contains__, self._order):
            stored = self._due[name]
            above = settled.get(stored.link or "")
            parent = above.stored if above else self._known.get(stored.link or "")
            depth, branch = _depth(stored, parent), _branch(stored, parent)
            from_above = above.change.distance if above and above.change else None

            distances = [d for d in (stored.change_distance, from_above) if d is not None]
            tagging = taggings[self._to_tag[name]] if name in self._to_tag else None
            if tagging and (name not in self._earlier or tagging.tags != self._earlier[name].tags):
                distances = [0]
            change = None
            if stored.post.text and distances and min(distances) < self._context_size:
                change = Change(min(distances) + 1)
            elif (depth, branch) != (stored.depth, stored.branch):
                change = Change(distance=None)

            # A reply that came along for its depth alone may turn out to need tagging after all.
            is_due = not tagging and self._is_within_reach(stored, from_above)
            language = tagging.unknown_language if tagging else stored.unknown_language
            distance = from_above if is_due else None
            now = StoredPost(stored.post, stored.link, depth, branch, language, is_due, distance)
            settled[name] = Settled(now, change, stored.branch)
        return list(settled.values())

    def _result(self, name: str, tagging: Tagging) -> Result | None:
        if tagging.unknown_language:
            return None
        post, has_parent = self._known[name].post, self._known[name].link in self._places
        result = Result.of(tagging, has_parent, post.is_notice, self._position(name, tagging))
        return result.scored_as(self._earlier[name]) if self._has_lost_its_parent(name) else result

    def _turn(self, stored: StoredPost) -> Turn:
        post = stored.post
        parent = self._places.get(stored.link or "")
        submission = self._submissions.get(_thread_of(post))
        if post.name not in self._due:
            return turn_of(post, submission, parent, self._tags_above.get(post.name, frozenset()))
        # Without its parent, only an edit of its own is worth tagging a reply again for.
        keeps_tags = stored.change_distance != 0 and self._has_lost_its_parent(post.name)
        if self._is_within_reach(stored, stored.change_distance) and not keeps_tags:
            return turn_of(post, submission, parent)
        earlier = self._earlier.get(post.name)
        return turn_of(post, submission, parent, earlier.tags if earlier else frozenset())

    def _lacks_position(self, name: str) -> bool:
        turn = self.turns[self._places[name]]
        keeps_tags = name in self._due and name in self._earlier and turn.tags is not None
        return keeps_tags and turn.title is not None and self._earlier[name].position is None

    def _position(self, name: str, tagging: Tagging) -> Position | None:
        """A stance that was given stays when the title is deleted."""
        earlier = self._earlier[name].position if name in self._earlier else None
        return (tagging.rhetoric and tagging.rhetoric.position) or earlier

    def _is_unreadable(self, name: str, result: Result) -> bool:
        """Its text is gone, or that of the parent that it was scored against."""
        stored = self._known[name]
        parent = self._known.get(stored.link or "")
        lacks_parent = result.context_complete and not (parent and parent.post.text)
        return not stored.unknown_language and (not stored.post.text or lacks_parent)

    def _has_lost_its_parent(self, name: str) -> bool:
        """Such a reply keeps its score, so that removing the parent cannot flatter a trend."""
        had_parent = name in self._earlier and self._earlier[name].context_complete
        return had_parent and self._known[name].link not in self._places

    def _is_within_reach(self, stored: StoredPost, distance: int | None) -> bool:
        is_speech = stored.post.is_comment and bool(stored.post.text)
        return is_speech and distance is not None and distance <= self._context_size


def _as_readable(stored: StoredPost) -> StoredPost:
    """A post that is set aside counts as having no text, so that its replies are still tagged."""
    if stored.failure is None:
        return stored
    return stored._replace(post=replace(stored.post, title=None, body=None))


def _depth(stored: StoredPost, parent: StoredPost | None) -> int | None:
    if (stored.link or "").startswith(SUBMISSION):
        return 0
    return None if parent is None or parent.depth is None else parent.depth + 1


def _branch(stored: StoredPost, parent: StoredPost | None) -> str | None:
    if not stored.post.is_comment:
        return None
    if stored.link is None or stored.link.startswith(SUBMISSION):
        return stored.post.name
    return (parent and parent.branch) or stored.link


def find_strays(snapshot: Snapshot) -> list[str]:
    """Find the due replies whose parent's id belongs to a post in another thread."""
    due, ancestors = snapshot.due, snapshot.ancestors
    return [
        name
        for name, stored in due.items()
        if (parent := due.get(stored.link or "") or ancestors.get(stored.link or ""))
        and _thread_of(parent.post) != _thread_of(stored.post)
    ]


def _thread_of(post: Post) -> tuple[str, str]:
    return post.subreddit, post.thread_id


def find_loops(links: Mapping[str, str | None]) -> Iterator[list[str]]:
    """The groups of posts that are their own ancestors."""
    for path in _upward_paths(links):
        if (above := links[path[-1]]) in path:
            yield path[path.index(above) :]


def _upward_paths(links: Mapping[str, str | None]) -> Iterator[list[str]]:
    """Every post once. A path ends below a post that is unknown or already visited."""
    visited: set[str] = set()
    for start in links:
        path: list[str] = []
        name: str | None = start
        while name is not None and name in links and name not in visited:
            visited.add(name)
            path.append(name)
            name = links[name]
        if path:
            yield path
