"""The report on a parser: its beam search beside greedy decoding and a right-branching baseline."""

from collections.abc import Sequence

from rejoinder.errors import RejoinderError
from rejoinder_inference.bundle import Bundle
from rejoinder_inference.reading import parse_texts
from rejoinder_inference.rst.parser import BEAM_WIDTH
from rejoinder_training.parser.documents import Document
from rejoinder_training.parser.parseval import ParsevalReport, parseval, right_branching


def report(bundle: Bundle, documents: Sequence[Document], split: str) -> dict[str, ParsevalReport]:
    chosen = [document for document in documents if document.split == split]
    if not chosen:
        splits = ", ".join(sorted({document.split for document in documents}))
        raise RejoinderError(f"The treebank has no {split} split. Give --split one of: {splits}.")
    texts = [document.text.utterance for document in chosen]
    beam, greedy = (parse_texts(bundle, texts, width) for width in (BEAM_WIDTH, 1))
    trees = {
        "beam search": [beam[text] for text in texts],
        "greedy": [greedy[text] for text in texts],
        "right-branching": [right_branching(beam[d.text.utterance], d.text) for d in chosen],
    }
    return {decoding: parseval(chosen, parsed) for decoding, parsed in trees.items()}
