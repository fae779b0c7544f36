import pytest
import torch
from torch.nn import functional

from rejoinder.domain.tags import TAG_NAMES
from rejoinder_inference.architecture import Architecture
from rejoinder_inference.models import NCoDiP
from rejoinder_inference.steps.context import Context, context_features, speaker_turns

SHAPE = Architecture(context_size=2, head_size=4)


@pytest.fixture
def model():
    torch.manual_seed(0)
    return NCoDiP(6, SHAPE).eval()


def decode(model, u, c, context):
    return model(u, c, *map(torch.tensor, context_features([context], SHAPE)))


def test_the_grn_follows_the_papers_equations(model):
    grn, (x, c) = model.reply_grn, torch.randn(2, 3, 6)
    value, gate = grn.gate(grn.w1(functional.elu(grn.w2(x) + grn.w3(c)))).chunk(2, dim=-1)
    torch.testing.assert_close(grn(x, c), functional.layer_norm(x + gate.sigmoid() * value, [6]))


def test_each_tag_has_a_head_of_its_own(model):
    model.heads(torch.randn(50, 7))[:, 2].sum().backward()
    touched = model.heads.first.weight.grad.abs().sum(1).reshape(31, 4).sum(1) > 0
    assert touched.nonzero().flatten().tolist() == [2]


def test_ancestors_tags_are_averaged_with_a_stand_in_for_the_untagged(model):
    u, c = torch.randn(2, 1, 6)
    labels = model.label_embeddings[[31, TAG_NAMES.index("BAD"), TAG_NAMES.index("Answer")]]
    z = model.reply_grn(u, model.context_grn(c, labels.mean(0)))
    found = decode(model, u, c, Context([frozenset(), frozenset({"BAD", "Answer"})], [None] * 3))
    torch.testing.assert_close(found, model.heads(functional.pad(z, (0, 1))))


def test_without_an_ancestor_the_context_vector_is_not_read(model):
    torch.nn.init.normal_(model.interplay.mix.weight)
    u, one, other = torch.randn(3, 1, 6)
    alone, answering = Context([], [None]), Context([frozenset()], [None, None])
    assert decode(model, u, one, alone).equal(decode(model, u, other, alone))
    assert not decode(model, u, one, answering).equal(decode(model, u, other, answering))


def test_speaker_turns_number_speakers_and_keep_deleted_authors_apart():
    def numbers(speakers):
        return torch.tensor(speaker_turns(speakers, 4)).reshape(4, 4).argmax(1).tolist()

    assert numbers(["a", "b", "c", "a"]) == [0, 1, 2, 0]
    assert numbers([None, "b", None, "b"]) == [0, 1, 2, 1]
