"""What a worker and the `tagger` model send each other: one JSON document each way, as bytes.

Tensors cross into Triton's Python backend by DLPack, which has no strings.
"""

from collections.abc import Sequence

import msgspec
import numpy as np

from rejoinder.domain.model_card import ModelCard
from rejoinder.domain.tagging import Tagging, Turn
from rejoinder.domain.tags import TAGS
from rejoinder_inference.arrays import Rows

TAGGER = "tagger"
INPUT, OUTPUT = "turns", "answer"
WEIGHTS = f"{TAGGER}/1/weights"  # the model's folder, inside the repository

# With this, every network has work to do. Triton warms up on it, and a client asks for it first.
PROBE = (
    Turn("CMV: Cities should ban cars", tags=frozenset(), is_submission=True),
    Turn(
        "I disagree, because shops need deliveries. If they close, we all lose.\n\nNo.\n\nSorry.",
        parent=0,
        title="CMV: Cities should ban cars",
        is_top_level=True,
    ),
)


class Answer(msgspec.Struct, frozen=True):
    taggings: dict[int, Tagging]
    version: str  # Triton's own is only a folder's number
    context_size: int
    card: ModelCard


def pack(value: Sequence[Turn] | Answer) -> Rows:
    return np.frombuffer(bytearray(msgspec.json.encode(value)), np.uint8)


def unpack_turns(packed: Rows) -> list[Turn]:
    turns = msgspec.json.decode(packed.tobytes(), type=list[Turn])
    for place, turn in enumerate(turns):
        if turn.parent is not None and turn.parent not in range(place):
            raise ValueError("a parent must come before its reply")
        if not (turn.tags or set()) <= TAGS.keys():
            raise ValueError("a context tag is unknown")
    return turns


def unpack_answer(packed: Rows) -> Answer:
    return msgspec.json.decode(packed.tobytes(), type=Answer)
