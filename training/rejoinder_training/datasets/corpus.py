"""Labelled threads, whatever file they came from."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Literal

from rejoinder.domain.fingerprints import fingerprint
from rejoinder.domain.post import Post
from rejoinder.domain.stance import Stance
from rejoinder.domain.tagging import Turn, turn_of
from rejoinder.errors import RejoinderError

Split = Literal["train", "dev", "test"]

# A stance and a premise. Some corpora label no premise.
GoldPosition = tuple[Stance, Stance | None]


@dataclass(frozen=True, slots=True)
class Label:
    """All that is known of one comment. A task learns from the parts that it understands."""

    tags: frozenset[str] | None = None  # None where the file gives none
    doubtful: frozenset[str] = frozenset()
    rating: int | None = None  # responsiveness, 0 to 3
    positions: Mapping[str, GoldPosition] = field(default_factory=dict)  # by claim
    targets: Mapping[str, float] = field(default_factory=dict)  # from 0 to 1, such as `attack`
    source: str = ""  # the kind of forum, where a file joins several
    is_random: bool = True  # False where it was picked for conflict, or for a phrase
    teacher_logits: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # by network


@dataclass(frozen=True, slots=True)
class Thread:
    corpus: str
    id: str
    split: Split
    by_people: bool
    turns: Sequence[Turn]  # depth first, so that neighbours share their context
    labels: Mapping[int, Label]  # by place in `turns`
    repeats: float = 1.0  # how often an epoch holds it, on average
    is_invented: bool = False

    def without_positions(self) -> "Thread":
        labels = {place: replace(label, positions={}) for place, label in self.labels.items()}
        return replace(self, labels=labels)

    def only_positions(self) -> "Thread":
        labels = {place: Label(positions=old.positions) for place, old in self.labels.items()}
        return replace(self, labels=labels)


@dataclass(frozen=True, slots=True)
class Node:
    """A post on its way into a thread."""

    parent: str | None
    turn: Turn
    label: Label | None

    @classmethod
    def of(cls, post: Post, label: Label | None, submission: Post | None) -> "Node":
        turn = turn_of(post, submission, tags=None if post.is_comment else frozenset())
        return cls(post.parent, turn, label)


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


def build_thread(
    nodes: Mapping[str, Node], *, corpus: str, thread_id: str, split: Split, by_people: bool
) -> Thread:
    order = depth_first({name: node.parent for name, node in nodes.items()})
    places = {name: place for place, name in enumerate(order)}
    turns = [replace(nodes[n].turn, parent=places.get(nodes[n].parent or "")) for n in order]
    if len(turns) < len(nodes):
        raise RejoinderError(
            f"In {corpus}, a post of thread {thread_id} is its own ancestor. Correct its parent."
        )
    labels = {place: label for name, place in places.items() if (label := nodes[name].label)}
    return Thread(corpus, thread_id, split, by_people, turns, labels)


def threads_of_posts(posts: Iterable[Post], corpus: str) -> list[Thread]:
    """Makes threads of unlabelled posts, with an empty label on each comment that is speech."""
    grouped: dict[str, list[Post]] = defaultdict(list)
    for post in posts:
        grouped[post.thread_id].append(post)
    threads = []
    for id_, members in sorted(grouped.items()):
        opening = next((post for post in members if not post.is_comment), None)
        nodes = {
            post.name: Node.of(
                post, Label() if post.is_comment and not post.is_notice else None, opening
            )
            for post in members
            if post.text
        }
        threads.append(
            build_thread(nodes, corpus=corpus, thread_id=id_, split="train", by_people=False)
        )
    return [thread for thread in threads if thread.labels]


def not_learned(threads: Iterable[Thread], learned: frozenset[int]) -> list[Thread]:
    """Leaves out the labels on which a model was adapted, since they would flatter it."""
    kept = _keep_labels(threads, lambda turn, _: fingerprint(turn.text) not in learned)
    if not kept:
        raise RejoinderError("The model was adapted on all these comments. Label others for it.")
    return kept


def with_tags(threads: Sequence[Thread]) -> list[Thread]:
    """Keeps the real comments whose tags are labelled."""
    real = (thread for thread in threads if not thread.is_invented)
    return _keep_labels(real, lambda _, label: label.tags is not None)


def _keep_labels(threads: Iterable[Thread], keeps: Callable[[Turn, Label], bool]) -> list[Thread]:
    """Keeps these labels, and the threads that still have one."""
    thinned = (
        replace(t, labels={p: label for p, label in t.labels.items() if keeps(t.turns[p], label)})
        for t in threads
    )
    return [thread for thread in thinned if thread.labels]


def joined(branches: Iterable[Sequence[Turn]]) -> tuple[list[Turn], list[int]]:
    """Lays threads end to end as one batch. Also gives the place at which each starts."""
    turns: list[Turn] = []
    firsts = []
    for branch in branches:
        firsts.append(first := len(turns))
        turns += [t if t.parent is None else replace(t, parent=first + t.parent) for t in branch]
    return turns, firsts


def labelled_places(threads: Sequence[Thread]) -> list[int]:
    """Gives the places that the labelled comments have once the threads are `joined`."""
    firsts = accumulate((len(thread.turns) for thread in threads), initial=0)
    return [first + place for t, first in zip(threads, firsts, strict=False) for place in t.labels]


def sample_threads(threads: Iterable[Thread], comments: int, seed: str = "") -> list[Thread]:
    """Draws whole threads until they hold this many labelled comments, the same on every run."""
    drawn = sorted(threads, key=lambda thread: _lot(seed + thread.id))
    before = accumulate((len(thread.labels) for thread in drawn), initial=0)
    return [thread for thread, total in zip(drawn, before, strict=False) if total < comments]


def _lot(thread_id: str) -> bytes:
    return hashlib.sha256(thread_id.encode()).digest()


def assign_folds(threads: Iterable[Thread], folds: int) -> dict[str, int]:
    """A fold for each thread id: arbitrary, even in size, and the same on every run."""
    ids = sorted({thread.id for thread in threads}, key=_lot)
    if len(ids) < folds:
        raise RejoinderError(
            f"Holding threads out takes {folds} or more, and there are {len(ids)}. Label more."
        )
    return {thread_id: place % folds for place, thread_id in enumerate(ids)}


def split_off_dev(threads: Sequence[Thread]) -> tuple[list[Thread], list[Thread]]:
    """Gives the train and dev threads. Where the files name no dev split, a fifth is held out."""
    tested = {thread.id for thread in threads if thread.split == "test"}
    threads = [thread for thread in threads if thread.id not in tested]
    # The dev split must hold the run's main labels, whatever further corpora have their own.
    main = with_tags(threads) or threads
    if not any(thread.split == "dev" for thread in main):
        held_out = {id_ for id_, fold in assign_folds(main, 5).items() if fold == 0}
        threads = [replace(t, split="dev") if t.id in held_out else t for t in threads]
    dev = [thread for thread in threads if thread.split == "dev"]
    dev_ids = {thread.id for thread in dev}
    return [thread for thread in threads if thread.id not in dev_ids], dev
