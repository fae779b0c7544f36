"""N-CoDiP (Tsur and Tulpan, 2023): a reply and its context to 31 tag scores."""

from dataclasses import dataclass

from rejoinder_inference.architecture import Architecture
from rejoinder_inference.layers import Array, Layers, concat, elu, glu, relu


@dataclass(frozen=True, slots=True)
class Decoder:
    """Everything above the encoder. It is small, so it can run once for each level of a branch."""

    layers: Layers
    architecture: Architecture

    def __call__(self, u: Array, c: Array, label_shares: Array, turns: Array) -> Array:
        """u, c: [n, width]; label_shares: [n, tags + 1]; turns: [n, (k + 1)²]. Gives logits."""
        # The paper's l: a mean of embeddings, of which the last is for an ancestor without tags.
        labels = label_shares @ self.layers.weights["label_embeddings"]
        context = self.grn("context_grn", c, labels * self.architecture.label_embeddings)
        z = self.layers.dropout(self.grn("reply_grn", u, context), self.architecture.dropout)
        return self.heads(concat([z, turns], axis=-1) if self.architecture.speaker_turns else z)

    def grn(self, name: str, x: Array, c: Array) -> Array:
        """A gated residual network."""
        grn = self.layers.under(name)
        eta = grn.linear("w1", elu(grn.linear("w2", x) + grn.linear("w3", c)))
        gated = glu(grn.linear("gate", grn.dropout(eta, self.architecture.dropout)))
        return grn.norm("norm", x + gated)

    def heads(self, z: Array) -> Array:
        """An independent two-layer network for each tag, all run at once."""
        second, bias = (self.layers.weights[f"heads.{name}"] for name in ("second", "bias"))
        hidden = relu(self.layers.linear("heads.first", z)).reshape(-1, *second.shape)
        return (hidden * second).sum(-1) + bias  # [n, tags]
