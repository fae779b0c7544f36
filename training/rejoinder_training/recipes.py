"""How the encoder and its heads are trained."""

from typing import Literal

import msgspec
from msgspec.structs import replace

from rejoinder_inference.architecture import Architecture, RstLstmShape


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    """The shipped weights are made with these defaults, but for `epochs` and `layers`."""

    backbone: str = "sentence-transformers/all-MiniLM-L6-v2"
    revision: str | None = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
    architecture: Architecture = Architecture()
    rst_lstm: RstLstmShape = RstLstmShape()
    loss: Literal["asymmetric", "cross_entropy"] = "asymmetric"
    next_message_weight: float = 0.0
    epochs: float = 4
    batch_size: int = 32
    encoder_rate: float = 1.6e-4
    head_rate: float = 6e-4
    warm_up: float = 0.04
    weight_decay: float = 0.01
    freeze_word_embeddings: bool = True
    frozen_layers: int = 0  # the lowest of a BERT or RoBERTa, which then need no backward pass
    layers: int | None = None  # to prune the encoder to, before training
    unpruned_weight: float = 10.0  # of the gap between its states and those that it gave unpruned
    attention_dropout: float = 0.0
    # Training reads less of a text than serving does, and less still of one that is only context.
    reply_tokens: int | None = 192
    context_tokens: int | None = 96
    doubtful_target: float = 0.4  # the target for a tag in `maybe_tags`
    human_weight: float = 1.5  # how much more a comment that people tagged counts
    human_offsets: bool = True
    # Without these the model learns "no parent, so hostile", and trusts its own tags too far.
    context_dropout: float = 0.1
    context_tag_dropout: float = 0.25
    provocation_weight: float = 0.5  # of the loss on a reply's tone under a stranger's insult
    teacher_weight: float = 0.3  # of a teacher's soft targets, where there is one
    anchor_weight: float = 2.0  # of the gap between a text's subject and the pretrained encoder's
    task_weights: dict[str, float] = {}  # by network, in place of a task's own. 0 leaves it out
    treebank_epochs: int = 10
    # Reddit often has neither capitals nor punctuation, so this share of excerpts loses them.
    bare_share: float = 0.12
    # The base classifier is too sure of what it learnt, so the thread layer needs other threads.
    unseen_share: float = 0.15
    # The most alerts of each kind, per 1,000 comments of everyday threads.
    abuse_budget: float = 6.0
    heating_budget: float = 1.0
    seed: int = 0

    def for_warm_start(self, start: Architecture) -> "Recipe":
        """Gives the shorter run that is enough from a trained model."""
        architecture = replace(start, interplay=self.architecture.interplay)
        return replace(self, architecture=architecture, epochs=3, treebank_epochs=2)


PRESETS = {
    "shipped": Recipe(),
    "teacher": Recipe(
        backbone="distilbert/distilroberta-base",
        revision="fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b",
        epochs=1.5,
        encoder_rate=8e-5,
        head_rate=4e-4,
        frozen_layers=2,
        reply_tokens=144,
        context_tokens=48,
        anchor_weight=0.0,
        task_weights={"responsiveness": 0, "forecaster": 0},
    ),
    "paper": Recipe(
        backbone="princeton-nlp/sup-simcse-roberta-base",
        revision=None,
        architecture=Architecture(
            max_tokens=512, pooling="cls", surface_features=False, interplay=False, head_size=256
        ),
        encoder_rate=1e-5,
        head_rate=1e-5,
        warm_up=0.3,
        freeze_word_embeddings=False,
        attention_dropout=0.1,
        reply_tokens=None,
        context_tokens=None,
        human_weight=1.0,
        human_offsets=False,
        context_dropout=0.0,
        context_tag_dropout=0.0,
        provocation_weight=0.0,
        anchor_weight=0.0,
        task_weights={"abuse": 0, "responsiveness": 0, "forecaster": 0},
    ),
}
