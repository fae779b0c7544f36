"""Reads reply chains with an outcome: whether a personal attack came next."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rejoinder.domain.post import COMMENT, SUBMISSION, Post, bare_id
from rejoinder.domain.tagging import Turn, turn_of
from rejoinder.errors import RejoinderError
from rejoinder_training.datasets.corpus import Split
from rejoinder_training.datasets.tables import Row, corpus_name, read_table

# In a table of ids an attack is the fourth post, and other chains have three, so three are seen.
_POSTS_SEEN = 3
_OF_IDS, _OF_TEXTS = {"outcome", "post_ids"}, {"conversation", "attack_follows", "turn", "text"}


@dataclass(frozen=True, slots=True)
class Chain:
    corpus: str
    thread: str
    split: Split
    ends_in_attack: bool
    turns: Sequence[Turn]  # each answers the one before, and the outcome is not among them


def read_chains(paths: Sequence[Path], posts: Mapping[str, Post]) -> list[Chain]:
    chains: list[Chain] = []
    for path in paths:
        needs = "outcome and post_ids, or conversation, attack_follows, turn and text"
        rows = read_table(path, [_OF_IDS, _OF_TEXTS], needs)
        is_of_ids = rows[0].cells.keys() >= _OF_IDS
        found = (
            [_of_ids(path, row, posts) for row in rows] if is_of_ids else [*_of_texts(path, rows)]
        )
        if len({chain.ends_in_attack for chain in found}) < 2:
            raise RejoinderError(
                f"{path} needs chains whose outcome is attack, and others. Add some."
            )
        chains += found
    return chains


def for_fitting(chains: Sequence[Chain]) -> list[Chain]:
    """Keeps the train splits. A corpus with only a dev and a test split lends the first."""
    splits = {(chain.corpus, chain.split) for chain in chains}
    lenders = {c for c, split in splits if split == "test" and (c, "train") not in splits}
    return [c for c in chains if c.split == ("dev" if c.corpus in lenders else "train")]


def _of_ids(path: Path, row: Row, posts: Mapping[str, Post]) -> Chain:
    ids = [bare_id(name) for name in row["post_ids"].replace(",", " ").split()][:_POSTS_SEEN]
    found = [posts.get(COMMENT + id_) or posts.get(SUBMISSION + id_) for id_ in ids]
    if len(ids) < _POSTS_SEEN or not row["outcome"]:
        raise row.fault(f"a chain needs an outcome and {_POSTS_SEEN} post_ids. Remove the row.")
    outcome = row["outcome"].lower()
    if outcome != "attack" and outcome.startswith("attack"):
        raise row.fault(f"outcome is {row['outcome']!r}. Write attack alone, or another word.")
    if None in found:
        missing = ids[found.index(None)]
        raise row.fault(f"post {missing!r} is in none of the dumps. Add its dump with --posts.")
    seen = [post for post in found if post]
    turns = [
        turn_of(post, None, place - 1 if place else None, None if post.is_comment else frozenset())
        for place, post in enumerate(seen)
    ]
    return Chain(corpus_name(path), seen[0].thread_id, row.split(path), outcome == "attack", turns)


def _of_texts(path: Path, rows: Sequence[Row]) -> Iterator[Chain]:
    """Conversations Gone Awry (Chang and Danescu-Niculescu-Mizil, 2019), a row for each turn."""
    conversations: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        conversations[row["conversation"]].append(row)
    for name, said in conversations.items():
        said.sort(key=lambda row: row.whole_number("turn"))
        turns = [Turn(row["text"], place - 1 if place else None) for place, row in enumerate(said)]
        first = said[0]
        is_attack = first.is_set("attack_follows")
        yield Chain(corpus_name(path), first["pair"] or name, first.split(path), is_attack, turns)
