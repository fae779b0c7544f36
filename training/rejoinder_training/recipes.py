"""How the encoder and its models are trained."""

from typing import Literal

import msgspec

from rejoinder_inference.architecture import Architecture


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    """The defaults make the shipped weights."""

    backbone: str = "sentence-transformers/all-MiniLM-L6-v2"
    revision: str | None = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
    architecture: Architecture = Architecture()
    loss: Literal["asymmetric", "cross_entropy"] = "asymmetric"
    next_message_weight: float = 0.0
    epochs: int = 4
    batch_size: int = 16
    encoder_rate: float = 1.2e-4
    head_rate: float = 6e-4
    warm_up: float = 0.06
    weight_decay: float = 0.01
    freeze_word_embeddings: bool = True
    attention_dropout: float = 0.0  # any more rules out the fused kernel, which is far faster
    doubtful_target: float = 0.4  # the target for a tag in `maybe_tags`
    human_weight: float = 1.5  # how much more a comment labelled by people counts
    human_offsets: bool = True
    # Without these the model learns "no parent, so hostile", and trusts its own tags too far.
    context_dropout: float = 0.15
    context_tag_dropout: float = 0.25
    teacher_weight: float = 0.1  # of the squared gaps to a teacher's logits, where there is one
    # The other tasks' losses, beside the tagger's.
    stance_weight: float = 0.25
    parser_weight: float = 0.4
    treebank_epochs: int = 10
    # Reddit often has neither capitals nor punctuation, so this share of excerpts loses them.
    bare_share: float = 0.12
    # The base classifier is too sure of what it learnt, so the thread layer needs other threads.
    unseen_share: float = 0.15
    seed: int = 0

    def for_last_pass(self) -> "Recipe":
        """A short, gentle run that starts from trained weights."""
        return msgspec.structs.replace(
            self,
            epochs=1,
            treebank_epochs=3,
            encoder_rate=self.encoder_rate / 2,
            head_rate=self.head_rate / 2,
            stance_weight=self.stance_weight / 2,
            seed=self.seed + 1,
        )


PRESETS = {
    "shipped": Recipe(),
    "paper": Recipe(
        backbone="princeton-nlp/sup-simcse-roberta-base",
        revision=None,
        architecture=Architecture(
            max_tokens=512, pooling="cls", surface_features=False, head_size=256
        ),
        batch_size=32,
        encoder_rate=1e-5,
        head_rate=1e-5,
        warm_up=0.3,
        freeze_word_embeddings=False,
        attention_dropout=0.1,
        human_weight=1.0,
        human_offsets=False,
        context_dropout=0.0,
        context_tag_dropout=0.0,
    ),
}
