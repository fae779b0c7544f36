"""The encoder that every model reads: a vector for each passage, and a state for each token."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, pairwise
from typing import NamedTuple, Protocol, TypeVar

from array_api_compat import array_namespace

from rejoinder_inference.architecture import Architecture
from rejoinder_inference.layers import Array, Layers, concat
from rejoinder_inference.passages import PassageInput

_CHARACTERS_A_GROUP = 40_000  # their tokens' states are held until they have been used

_Text = TypeVar("_Text")
_Begun = TypeVar("_Begun")


class Backbone(Protocol):
    def start(self, windows: Sequence[list[int]]) -> list[Callable[[], Array]]:
        """For each window, a call that waits for its states: [tokens, width]."""


class Encoded(NamedTuple):
    vector: Array  # [width]: what the tagger reads
    mean: Array  # [width]: of the first window's tokens
    tokens: Array  # [tokens, width]


class Encoder:
    def __init__(self, backbone: Backbone, layers: Layers, architecture: Architecture) -> None:
        self.backbone = backbone
        self._layers = layers
        self._architecture = architecture

    def __call__(self, passages: Sequence[PassageInput]) -> list[Encoded]:
        return [wait() for wait in self.start(passages)]

    def start(self, passages: Sequence[PassageInput]) -> list[Callable[[], Encoded]]:
        """The backbone may work on them while the caller does something else."""
        states = iter(self.backbone.start([w for passage in passages for w in passage.windows]))
        return [partial(self._pool, p, list(islice(states, len(p.windows)))) for p in passages]

    def _pool(self, passage: PassageInput, waits: Sequence[Callable[[], Array]]) -> Encoded:
        windows, layers = [wait() for wait in waits], self._layers
        first = windows[0]  # [tokens, width]
        if self._architecture.pooling == "cls":
            vector = first[0]
        else:
            # One sentence can earn a tag. A mean dilutes it; the peak keeps it.
            peak = array_namespace(first).max(layers.linear("peak", first), axis=0)
            vector = first.mean(0) + peak
        if self._architecture.surface_features:
            vector = vector + layers.linear("surface", layers.array(passage.surface))
        tokens = concat([windows[w][start:end] for w, start, end in passage.stretches])
        return Encoded(vector, first[1 : max(len(first) - 1, 2)].mean(0), tokens)


def in_groups(
    texts: Iterable[_Text], size: Callable[[_Text], int], start: Callable[[list[_Text]], _Begun]
) -> Iterator[tuple[list[_Text], _Begun]]:
    """Each distinct text once, shortest first. A group is started before the last is handed on."""
    groups: dict[int, list[_Text]] = {}
    characters = 0
    for text in sorted(dict.fromkeys(texts), key=size):
        characters += size(text)
        groups.setdefault(characters // _CHARACTERS_A_GROUP, []).append(text)
    started = ((group, start(group)) for group in groups.values())
    return (each for each, _ in pairwise(chain(started, [None])) if each)
