import torch
from torch.nn.functional import elu, layer_norm

from rejoinder.tagset import TAG_NAMES
from rejoinder.text import normalise
from rejoinder_inference.architecture import Architecture
from rejoinder_inference.context import Reply, decode, speaker_turns
from rejoinder_inference.ncodip import Decoder, GatedResidualNetwork, TagHeads


def test_the_grn_follows_the_papers_equations():
    grn, (x, c) = GatedResidualNetwork(6, dropout=0), torch.randn(2, 3, 6)
    eta = grn.w1(elu(grn.w2(x) + grn.w3(c)))
    value, gate = grn.gate(eta).chunk(2, dim=-1)
    torch.testing.assert_close(grn(x, c), layer_norm(x + gate.sigmoid() * value, [6]))


def test_each_tag_has_a_head_of_its_own():
    heads = TagHeads(width=6, hidden=4)
    heads(torch.randn(50, 6))[:, 2].sum().backward()
    touched = heads.first.weight.grad.abs().sum(1).reshape(31, 4).sum(1) > 0
    assert touched.nonzero().flatten().tolist() == [2]


def test_ancestors_tags_are_averaged_with_a_stand_in_for_the_untagged():
    decoder = Decoder(6, Architecture(context_size=2)).eval()
    passage, (u, c) = (normalise("reply"),), torch.randn(2, 6)
    context = (normalise("title"), normalise("parent"))
    reply = Reply(passage, context, [frozenset(), frozenset({"BAD", "Answer"})], [None] * 3)
    rows = [31, TAG_NAMES.index("BAD"), TAG_NAMES.index("Answer")]
    labels = decoder.label_embeddings[rows].mean(0)
    expected = decoder.heads(decoder.reply_grn(u, decoder.context_grn(c, labels)))
    torch.testing.assert_close(decode(decoder, [reply], {passage: u, context: c}), expected)


def test_speaker_turns_number_speakers_and_keep_deleted_authors_apart():
    def numbers(speakers):
        return torch.tensor(speaker_turns(speakers, 4)).reshape(4, 4).argmax(1).tolist()

    assert numbers(["a", "b", "c", "a"]) == [0, 1, 2, 0]
    assert numbers([None, "b", None, "b"]) == [0, 1, 2, 1]
