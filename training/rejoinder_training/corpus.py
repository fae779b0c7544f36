"""Labelled threads, whatever file they came from."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from rejoinder.domain.post import Post
from rejoinder.domain.stance import Position
from rejoinder.domain.tagging import Turn, turn_of
from rejoinder.errors import RejoinderError


@dataclass(frozen=True, slots=True)
class Label:
    tags: frozenset[str] | None  # None where the file gives only positions
    doubtful: frozenset[str] = frozenset()
    rating: int | None = None  # responsiveness, 0 to 3
    positions: Mapping[str, Position] = field(default_factory=dict)  # by claim
    taught: tuple[float, ...] = ()  # a teacher's logits


@dataclass(frozen=True, slots=True)
class Thread:
    corpus: str
    id: str
    is_dev: bool
    by_people: bool
    turns: Sequence[Turn]  # depth first, so that neighbours share their context
    labels: Mapping[int, Label]  # by place in `turns`
    top_level: frozenset[int]

    def without_positions(self) -> "Thread":
        labels = {place: replace(label, positions={}) for place, label in self.labels.items()}
        return replace(self, labels=labels)

    def without_tags(self) -> "Thread":
        labels = {place: Label(None, positions=old.positions) for place, old in self.labels.items()}
        return replace(self, labels=labels)


@dataclass(frozen=True, slots=True)
class Node:
    """A post on its way into a thread."""

    parent: str | None
    turn: Turn
    label: Label | None
    is_top_level: bool

    @classmethod
    def of(cls, post: Post, label: Label | None, submission: Post | None) -> "Node":
        turn = turn_of(post, submission, tags=None if post.is_comment else frozenset())
        return cls(post.parent, turn, label, turn.is_top_level)


def depth_first(parents: Mapping[str, str | None]) -> list[str]:
    """Each post after its parent. Posts in a loop, and those below one, are left out."""
    replies: dict[str | None, list[str]] = defaultdict(list)
    for name, parent in parents.items():
        replies[parent if parent in parents else None].append(name)
    order = []
    stack = sorted(replies[None], reverse=True)
    while stack:
        order.append(stack.pop())
        stack += sorted(replies[order[-1]], reverse=True)
    return order


def grow_thread(
    nodes: Mapping[str, Node], *, corpus: str, thread_id: str, is_dev: bool, by_people: bool
) -> Thread:
    order = depth_first({name: node.parent for name, node in nodes.items()})
    places = {name: place for place, name in enumerate(order)}
    turns = [replace(nodes[n].turn, parent=places.get(nodes[n].parent or "")) for n in order]
    if len(turns) < len(nodes):
        raise RejoinderError(
            f"In {corpus}, a post of thread {thread_id} is its own ancestor. Correct its parent."
        )
    labels = {place: label for name, place in places.items() if (label := nodes[name].label)}
    top_level = frozenset(place for name, place in places.items() if nodes[name].is_top_level)
    return Thread(corpus, thread_id, is_dev, by_people, turns, labels, top_level)


def assign_folds(threads: Iterable[Thread], folds: int) -> dict[str, int]:
    """A fold for each thread id: arbitrary, even in size, and the same on every run."""
    ids = sorted(
        {thread.id for thread in threads}, key=lambda i: hashlib.sha256(i.encode()).digest()
    )
    if len(ids) < folds:
        raise RejoinderError(
            f"Holding threads out takes {folds} or more, and there are {len(ids)}. Label more."
        )
    return {thread_id: place % folds for place, thread_id in enumerate(ids)}


def split_off_dev(threads: Sequence[Thread]) -> tuple[list[Thread], list[Thread]]:
    """Train and dev threads. Where the files name no dev split, a fifth is held out."""
    if not any(thread.is_dev for thread in threads):
        fold = assign_folds(threads, 5)
        threads = [replace(thread, is_dev=fold[thread.id] == 0) for thread in threads]
    dev = [thread for thread in threads if thread.is_dev]
    dev_ids = {thread.id for thread in dev}
    return [thread for thread in threads if thread.id not in dev_ids], dev
