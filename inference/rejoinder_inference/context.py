"""What the decoder is told about a reply's ancestors, in training and in serving."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from rejoinder.tagset import TAG_NAMES
from rejoinder_inference.ncodip import Decoder
from rejoinder_inference.passages import Passage

_UNTAGGED = len(TAG_NAMES)


@dataclass(frozen=True, slots=True)
class Reply:
    """A post in its context. At k = 1 the context is the parent's own passage, encoded once."""

    passage: Passage
    context: Passage  # empty when no ancestor is known
    context_tags: Sequence[frozenset[str]]  # a set for each ancestor
    speakers: Sequence[str | None]  # the ancestors', oldest first, then the reply's


def decode(decoder: Decoder, replies: Sequence[Reply], vectors: Mapping[Passage, Tensor]) -> Tensor:
    """Logits, [replies, tags], from the encoder's vectors."""
    like = decoder.no_context
    size = decoder.architecture.context_size + 1
    u = torch.stack([vectors[reply.passage].to(like) for reply in replies])
    c = torch.stack([vectors[r.context].to(like) if r.context else like for r in replies])
    labels = like.new_tensor([_label_shares(reply.context_tags) for reply in replies])
    turns = like.new_tensor([speaker_turns(reply.speakers, size) for reply in replies])
    logits: Tensor = decoder(u, c, labels, turns)
    return logits


def _label_shares(context_tags: Sequence[frozenset[str]]) -> list[float]:
    rows = [
        row
        for tags in context_tags or [frozenset()]
        for row in [TAG_NAMES.index(tag) for tag in tags] or [_UNTAGGED]
    ]
    return [rows.count(row) / len(rows) for row in range(_UNTAGGED + 1)]


def speaker_turns(speakers: Sequence[str | None], size: int) -> list[float]:
    """A one-hot for each turn, numbering speakers as they appear. The reply's comes last."""
    numbers: dict[str | int, int] = {}
    one_hots = [0.0] * size * (size - len(speakers))
    for place, speaker in enumerate(speakers):
        number = numbers.setdefault(speaker or place, len(numbers))
        one_hots += [float(column == number) for column in range(size)]
    return one_hots
