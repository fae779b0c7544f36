import numpy as np
import pytest
import torch
from torch.nn import functional

from rejoinder.domain.tags import TAG_NAMES
from rejoinder_inference import layers
from rejoinder_inference.architecture import Architecture
from rejoinder_inference.context import Reply, decode, speaker_turns
from rejoinder_inference.ncodip import Decoder
from rejoinder_training.networks import arrays_of, decoder_weights, layers_of


@pytest.fixture
def weights():
    torch.manual_seed(0)
    return decoder_weights(6, Architecture(head_size=4))


@pytest.fixture
def decoder(weights):
    return Decoder(layers_of(weights), Architecture(context_size=2, dropout=0))


@pytest.mark.parametrize("name", ["relu", "elu", "glu", "gelu", "sigmoid"])
def test_an_activation_gives_torchs_values_on_numpys_arrays(name):
    x = np.array([-900.0, -3, -0.5, 0, 0.5, 1, 3, 900])
    expected = getattr(functional, name)(torch.tensor(x))
    np.testing.assert_allclose(getattr(layers, name)(x), expected, atol=1e-3)


def test_the_grn_follows_the_papers_equations_in_training_and_in_serving(weights, decoder):
    grn, (x, c) = weights.reply_grn, torch.randn(2, 3, 6)
    value, gate = grn.gate(grn.w1(functional.elu(grn.w2(x) + grn.w3(c)))).chunk(2, dim=-1)
    expected = functional.layer_norm(x + gate.sigmoid() * value, [6])
    torch.testing.assert_close(decoder.grn("reply_grn", x, c), expected)
    served = Decoder(layers.Layers(arrays_of(weights)), Architecture())
    torch.testing.assert_close(
        torch.tensor(served.grn("reply_grn", x.numpy(), c.numpy())), expected
    )


def test_each_tag_has_a_head_of_its_own(weights, decoder):
    decoder.heads(torch.randn(50, 6))[:, 2].sum().backward()
    touched = weights.heads.first.weight.grad.abs().sum(1).reshape(31, 4).sum(1) > 0
    assert touched.nonzero().flatten().tolist() == [2]


def test_ancestors_tags_are_averaged_with_a_stand_in_for_the_untagged(weights, decoder):
    passage, context, (u, c) = ("reply",), ("title", "parent"), torch.randn(2, 6)
    reply = Reply(passage, context, [frozenset(), frozenset({"BAD", "Answer"})], [None] * 3)
    labels = weights.label_embeddings[[31, TAG_NAMES.index("BAD"), TAG_NAMES.index("Answer")]]
    z = decoder.grn("reply_grn", u, decoder.grn("context_grn", c, labels.mean(0)))
    torch.testing.assert_close(decode(decoder, [reply], {passage: u, context: c}), decoder.heads(z))


def test_speaker_turns_number_speakers_and_keep_deleted_authors_apart():
    def numbers(speakers):
        return torch.tensor(speaker_turns(speakers, 4)).reshape(4, 4).argmax(1).tolist()

    assert numbers(["a", "b", "c", "a"]) == [0, 1, 2, 0]
    assert numbers([None, "b", None, "b"]) == [0, 1, 2, 1]
