"""Reply chains with an outcome, and everyday threads, as the tagger reads them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rejoinder.domain.post import COMMENT, SUBMISSION, Post, bare_id
from rejoinder.domain.tagging import Tagging, Turn, turn_of
from rejoinder.errors import RejoinderError
from rejoinder_inference.local_tagger import LocalTagger
from rejoinder_training.corpus import depth_first
from rejoinder_training.tables import read_table

# An attack is a chain's fourth post, and other chains have three, so only these may be seen.
POSTS_SEEN = 3


@dataclass(frozen=True, slots=True)
class Chain:
    thread: str
    is_dev: bool
    ends_in_attack: bool
    posts: Sequence[Post]  # the first POSTS_SEEN
    above: Post | None  # the first one's parent


@dataclass(frozen=True, slots=True)
class Seen:
    """All that the forecaster is told about a comment."""

    tagging: Tagging
    parent_tags: frozenset[str]


@dataclass(frozen=True, slots=True)
class Branch:
    thread: str
    comments: Sequence[Seen]


def read_chains(path: Path, posts: Mapping[str, Post]) -> list[Chain]:
    chains = []
    for row in read_table(path, [{"outcome", "post_ids"}], "outcome and post_ids"):
        ids = [bare_id(name) for name in row["post_ids"].replace(",", " ").split()][:POSTS_SEEN]
        found = [posts.get(COMMENT + id_) or posts.get(SUBMISSION + id_) for id_ in ids]
        if len(ids) < POSTS_SEEN or not row["outcome"]:
            raise row.fault(f"a chain needs an outcome and {POSTS_SEEN} post_ids. Remove the row.")
        outcome = row["outcome"].lower()
        if outcome != "attack" and outcome.startswith("attack"):
            raise row.fault(f"outcome is {row['outcome']!r}. Write attack alone, or another word.")
        if None in found:
            missing = ids[found.index(None)]
            raise row.fault(f"post {missing!r} is in none of the dumps. Add its dump with --posts.")
        seen = [post for post in found if post]
        is_attack, above = outcome == "attack", posts.get(seen[0].parent or "")
        chains.append(Chain(seen[0].thread_id, row.is_dev(path), is_attack, seen, above))
    if len({chain.ends_in_attack for chain in chains}) < 2:
        raise RejoinderError(f"{path} needs chains whose outcome is attack, and others. Add some.")
    return chains


def tag_chains(tagger: LocalTagger, chains: Sequence[Chain]) -> list[list[Seen]]:
    """For each chain, its second and third posts. No post is read with a later one."""
    turns: list[Turn] = []
    ends = []
    for chain in chains:
        for step, post in enumerate(filter(None, [chain.above, *chain.posts])):
            turns.append(_turn(post, len(turns) - 1 if step else None))
        ends.append(len(turns))
    seen = _seen(tagger, turns)
    return [[seen[end - 2], seen[end - 1]] for end in ends]


def tag_branches(tagger: LocalTagger, posts: Iterable[Post]) -> list[Branch]:
    """Every comment that would get a risk, under its top-level comment."""
    threads: dict[str, dict[str, Post]] = defaultdict(dict)
    for post in posts:
        threads[post.thread_id][post.name] = post
    turns: list[Turn] = []
    branches: dict[tuple[str, str], list[int]] = defaultdict(list)
    for thread_id, named in sorted(threads.items()):
        places: dict[str, int] = {}
        tops: dict[str, str] = {}
        for post in map(named.__getitem__, depth_first({n: p.parent for n, p in named.items()})):
            parent = post.parent or ""
            tops[post.name] = tops.get(parent, parent) if parent.startswith(COMMENT) else post.name
            if post.text:
                places[post.name] = len(turns)
                turns.append(_turn(post, places.get(parent)))
                if post.is_comment and not post.is_notice:
                    branches[thread_id, tops[post.name]].append(places[post.name])
    seen = _seen(tagger, turns)
    return [Branch(key[0], [seen[place] for place in each]) for key, each in branches.items()]


def _turn(post: Post, parent: int | None) -> Turn:
    return turn_of(post, None, parent, None if post.is_comment else frozenset())


def _seen(tagger: LocalTagger, turns: Sequence[Turn]) -> dict[int, Seen]:
    taggings = {
        place: tagging for place, (tagging, _) in tagger.run(turns, tagger.calibration).items()
    }
    tags: dict[int | None, frozenset[str]] = {place: t.tags for place, t in taggings.items()}
    return {p: Seen(t, tags.get(turns[p].parent, frozenset())) for p, t in taggings.items()}
