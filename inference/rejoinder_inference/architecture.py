"""The choices that fix each network's shape. Serving reads them without torch."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec

from rejoinder.domain.rst import Group, Nuclearity
from rejoinder.domain.stance import STANCES
from rejoinder.domain.tags import TAGS

SURFACE_FEATURES = 8  # counts that the encoder cannot see in a text's tokens
OVERLAP_FEATURES = 6  # counts of the words that a reply shares with its parent
TOKEN_FEATURES = 3  # a token's capital, space and paragraph
STANCE_SCORES = 2 * len(STANCES)  # the stance head's, then the premise head's
STANCE_ANCESTORS = 2  # a reply mostly opposes its parent, and sides with its grandparent
THREAD_FEATURES = STANCE_SCORES + 2 + (1 + STANCE_ANCESTORS) * (1 + STANCE_SCORES)
MOVE_FEATURES = 2 * len(TAGS) + 4

# The role of a node in its tree. A structural relation has no satellite.
ROLES = (
    *(f"{group} {role}" for group in Group if group != Group.STRUCTURAL for role in "NS"),
    Group.STRUCTURAL,
    "Root",
)


def is_plain_bert(config: Mapping[str, Any]) -> bool:
    """Says whether a backbone has BERT's own layers, which the fast paths are written for."""
    return (
        config["model_type"] in ("bert", "roberta", "xlm-roberta")
        and config["hidden_act"] == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


class Shape(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A network's options, which its folder records."""


class Architecture(Shape, frozen=True, kw_only=True):
    """The options of the encoder and of N-CoDiP."""

    context_size: int = 1  # the paper's k
    max_tokens: int = 256
    pooling: Literal["cls", "mean_and_peak"] = "mean_and_peak"
    surface_features: bool = True
    label_embeddings: bool = True
    speaker_turns: bool = False
    interplay: bool = True  # whether the reply is also set directly against its context
    head_size: int = 64
    dropout: float = 0.1

    @property
    def turn_features(self) -> int:
        """Without speaker turns there is one column of zeros, since no tensor may be empty."""
        return (self.context_size + 1) ** 2 if self.speaker_turns else 1


class ParserShape(Shape, frozen=True, kw_only=True):
    labels: tuple[tuple[str, Nuclearity], ...]  # the relations that the treebank has
    hidden: int = 192
    dropout: float = 0.2


class RstLstmShape(Shape, frozen=True, kw_only=True):
    """Switching an input off gives an ablation."""

    base_hidden: int = 128
    dropout: float = 0.2
    hidden: int = 64
    single_pass: bool = True  # nodes pooled from one encoding, or each encoded as the paper does
    tree: bool = True  # without it, the base classifier's scores for the whole text
    relations: bool = True  # without them, every relation is structural
    thread: bool = True  # a last, linear layer, which also takes the three inputs below
    opener: bool = True  # whether the writer is the original poster
    ancestors: int = STANCE_ANCESTORS  # how many of them lend their base classifier's scores
    moves: bool = True  # the comment's discourse tags
