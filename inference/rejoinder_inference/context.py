"""What the decoder is told about a reply's ancestors, in training and in serving."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from rejoinder.domain.tags import TAG_NAMES
from rejoinder_inference.layers import Array, stack
from rejoinder_inference.ncodip import Decoder

_UNTAGGED = len(TAG_NAMES)

_Text = TypeVar("_Text")


@dataclass(frozen=True, slots=True)
class Reply(Generic[_Text]):
    """A post in its context. At k = 1 the context is the parent's own passage, encoded once."""

    passage: tuple[_Text, ...]
    context: tuple[_Text, ...]  # empty when no ancestor is known
    context_tags: Sequence[frozenset[str]]  # a set for each ancestor
    speakers: Sequence[str | None]  # the ancestors', oldest first, then the reply's


def decode(
    decoder: Decoder, replies: Sequence[Reply[_Text]], vectors: Mapping[tuple[_Text, ...], Array]
) -> Array:
    """Logits, [replies, tags], from the encoder's vectors."""
    layers, size = decoder.layers, decoder.architecture.context_size + 1
    no_context = layers.weights["no_context"]
    u = stack([vectors[reply.passage] for reply in replies])
    c = stack([vectors[reply.context] if reply.context else no_context for reply in replies])
    labels = layers.array([_label_shares(reply.context_tags) for reply in replies])
    turns = layers.array([speaker_turns(reply.speakers, size) for reply in replies])
    return decoder(u, c, labels, turns)


def _label_shares(context_tags: Sequence[frozenset[str]]) -> list[float]:
    rows = [
        row
        for tags in context_tags or [frozenset()]
        for row in [TAG_NAMES.index(tag) for tag in tags] or [_UNTAGGED]
    ]
    shares = [0.0] * (_UNTAGGED + 1)
    for row in rows:
        shares[row] += 1 / len(rows)
    return shares


def speaker_turns(speakers: Sequence[str | None], size: int) -> list[float]:
    """A one-hot for each turn, numbering speakers as they appear. The reply's comes last."""
    numbers: dict[str | int, int] = {}
    one_hots = [0.0] * size * (size - len(speakers))
    for place, speaker in enumerate(speakers):
        number = numbers.setdefault(speaker or place, len(numbers))
        one_hots += [float(column == number) for column in range(size)]
    return one_hots
