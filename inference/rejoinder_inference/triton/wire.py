"""Turns and taggings as tensors, a row for each turn.

Tensors are numeric and cross into the backend by DLPack. A server built for NumPy 1 misreads
NumPy 2's arrays without a word, and its string tensors depend on them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from rejoinder.domain.model_card import ModelCard
from rejoinder.domain.tagging import VERSION_LENGTH, Rhetoric, Tagger, Tagging, Turn
from rejoinder.domain.tags import TAGS, from_bits, to_bits

MODEL = "tagger"

INPUT = "turns"  # UINT8: each row is a turn as JSON, padded with spaces

# Name, then Triton's type and the row's width.
OUTPUTS = {
    "probabilities": ("FP64", len(TAGS)),
    "given_tags": ("INT64", 1),
    "words": ("INT64", 1),
    "responsiveness": ("FP64", 1),
    "rhetoric": ("UINT8", -1),  # JSON, padded like the input
    "risk": ("FP64", 1),  # NaN from a model without a forecaster
    "reasons": ("INT64", 1),
    "unknown_language": ("UINT8", -1),  # JSON
    "model_card": ("UINT8", -1),  # JSON, in answer to a request with nothing to tag
    # Triton's own version is only a folder's number.
    "model_version": ("UINT8", VERSION_LENGTH),
    "context_size": ("INT64", 1),
}

Tensors = Mapping[str, NDArray[Any]]


def pack_json(values: Sequence[object]) -> NDArray[np.uint8]:
    rows = [msgspec.json.encode(value) for value in values]
    width = max(map(len, rows))
    padded = b"".join(row.ljust(width) for row in rows)
    return np.frombuffer(bytearray(padded), np.uint8).reshape(len(rows), width)


def unpack_turns(rows: NDArray[Any], first_place: int) -> list[Turn]:
    """`first_place` is where these turns start in a batch that joins several requests."""
    turns = []
    for place, row in enumerate(rows):
        turn = msgspec.json.decode(row.tobytes(), type=Turn)
        if turn.parent is not None and turn.parent not in range(place):
            raise ValueError("a parent must come before its reply")
        if not (turn.tags or set()) <= TAGS.keys():
            raise ValueError("a context tag is unknown")
        turns.append(
            turn if turn.parent is None else replace(turn, parent=first_place + turn.parent)
        )
    return turns


def pack_taggings(taggings: Sequence[Tagging | None], tagger: Tagger) -> Tensors:
    rows = [tagging or Tagging.none() for tagging in taggings]
    return {
        "probabilities": np.array([row.probabilities for row in rows], np.float64),
        "given_tags": np.array([[to_bits(row.tags)] for row in rows], np.int64),
        "words": np.array([[row.words] for row in rows], np.int64),
        "responsiveness": np.array([[row.responsiveness] for row in rows], np.float64),
        "rhetoric": pack_json([row.rhetoric for row in rows]),
        "risk": np.array([[row.risk] for row in rows], np.float64),
        "reasons": np.array([[to_bits(row.reasons)] for row in rows], np.int64),
        "unknown_language": pack_json([row.unknown_language for row in rows]),
        "model_card": pack_json([None if any(taggings) else tagger.card] * len(rows)),
        "model_version": np.array([list(tagger.version.encode())] * len(rows), np.uint8),
        "context_size": np.full((len(rows), 1), tagger.context_size, np.int64),
    }


def unpack_tagging(tensors: Tensors, row: int) -> Tagging:
    return Tagging(
        tuple(tensors["probabilities"][row].tolist()),
        from_bits(tensors["given_tags"][row].item()),
        tensors["words"][row].item(),
        tensors["responsiveness"][row].item(),
        msgspec.json.decode(tensors["rhetoric"][row].tobytes(), type=Rhetoric | None),
        None if np.isnan(risk := tensors["risk"][row].item()) else risk,
        from_bits(tensors["reasons"][row].item()),
        msgspec.json.decode(tensors["unknown_language"][row].tobytes(), type=str | None),
    )


def unpack_card(tensors: Tensors) -> ModelCard:
    return msgspec.json.decode(tensors["model_card"][0].tobytes(), type=ModelCard)


def unpack_model(tensors: Tensors) -> tuple[str, int]:
    """Its version and context size."""
    return tensors["model_version"][0].tobytes().decode(), tensors["context_size"][0].item()
