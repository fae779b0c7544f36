"""The report on a parser: its trees beside right-branching ones on the same units."""

from collections.abc import Sequence

from rejoinder.errors import RejoinderError
from rejoinder_inference.steps.parsing.parser import Parser
from rejoinder_training.datasets.treebanks.documents import Document
from rejoinder_training.evaluation.parseval import ParsevalReport, parseval, right_branching
from rejoinder_training.frozen_model import FrozenModel


def report(
    frozen: FrozenModel, documents: Sequence[Document], split: str
) -> dict[str, ParsevalReport]:
    chosen = [document for document in documents if document.split == split]
    if not chosen:
        splits = ", ".join(sorted({document.split for document in documents}))
        raise RejoinderError(f"The treebank has no {split} split. Give --split one of: {splits}.")
    texts = [document.text.utterance for document in chosen]
    parsed = Parser(frozen.model, frozen.runtime).parse_all(frozen.encoder, texts)
    trees = {
        "best tree": [parsed[text] for text in texts],
        "right-branching": [right_branching(parsed[d.text.utterance], d.text) for d in chosen],
    }
    return {decoding: parseval(chosen, each) for decoding, each in trees.items()}
