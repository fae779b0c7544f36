"""Reads whole texts: their trees, and the base classifier's scores for every node."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import torch
from torch import Tensor

from rejoinder.rst import Tree
from rejoinder.text import Paragraph, Utterance
from rejoinder_inference.bundle import Bundle
from rejoinder_inference.encoder import Encoded, Encoder, span_means
from rejoinder_inference.passages import PassageReader, WholeInput
from rejoinder_inference.rst.parser import BEAM_WIDTH, parse
from rejoinder_inference.rst_lstm import BaseClassifier

_TOKENS_AT_ONCE = 16_384  # their states are held until their trees are built and scored


def encode_whole(
    encoder: Encoder, reader: PassageReader, utterances: Iterable[Utterance]
) -> Iterator[tuple[list[WholeInput], list[Encoded]]]:
    """Each distinct text once, shortest first, a bounded number of tokens at a time."""
    texts = sorted(map(reader.read_whole, dict.fromkeys(utterances)), key=_tokens)
    groups: dict[int, list[WholeInput]] = {}
    for text, total in zip(texts, accumulate(map(_tokens, texts)), strict=True):
        groups.setdefault(total // _TOKENS_AT_ONCE, []).append(text)
    for group in groups.values():
        yield group, encoder([text.passage for text in group])


@torch.inference_mode()
def parse_texts(
    bundle: Bundle, utterances: Iterable[Utterance], beam_width: int = BEAM_WIDTH
) -> dict[Utterance, Tree]:
    network = bundle.require(bundle.model.parser, "parser")
    trees: dict[Utterance, Tree] = {}
    for texts, encoded in encode_whole(bundle.model.encoder, bundle.reader, utterances):
        parsed = parse(network, texts, [each.tokens for each in encoded], beam_width)
        trees |= {text.utterance: tree for text, tree in zip(texts, parsed, strict=True)}
    return trees


def _tokens(text: WholeInput) -> int:
    return len(text.token_starts)


def pool_nodes(text: WholeInput, tokens: Tensor, tree: Tree) -> Tensor:
    """The single-pass form, [nodes, width]: each node is the mean of its tokens' states."""
    edges = [bisect_left(text.token_starts, edge) for edge in tree.edges]
    starts, ends = torch.tensor([(edges[i], edges[j]) for i, j in tree.spans]).T
    # Another model's tree may have a unit in which this tokeniser finds nothing.
    starts = starts.clamp(max=len(tokens) - 1)
    return span_means(tokens.cpu().double(), starts, torch.maximum(ends, starts + 1))


def encode_nodes(
    encoder: Encoder, reader: PassageReader, texts: Sequence[Utterance], trees: Sequence[Tree]
) -> list[Tensor]:
    """The paper's form, [nodes, width] for each text: each node is encoded as a text of its own."""
    nodes = [
        [text.text[tree.edges[i] : tree.edges[j]].strip() for i, j in tree.spans]
        for text, tree in zip(texts, trees, strict=True)
    ]
    distinct = list(dict.fromkeys(node for each in nodes for node in each))
    inputs = [reader.read((Utterance(node, node, 0, (Paragraph(0),)),)) for node in distinct]
    means = dict(zip(distinct, (each.mean for each in encoder(inputs)), strict=True))
    return [torch.stack([means[node] for node in each]).cpu().double() for each in nodes]


def score_nodes(
    base: BaseClassifier, nodes: Sequence[Tensor], claims: Sequence[Tensor]
) -> list[Tensor]:
    """[nodes, 2, 4] for each text's nodes against its claim."""
    if not nodes:
        return []
    sizes = [len(each) for each in nodes]
    beside = torch.stack(list(claims)).repeat_interleave(torch.tensor(sizes), dim=0)
    like = base.heads.weight
    return list(base(torch.cat(list(nodes)).to(like), beside.to(like)).split(sizes))
