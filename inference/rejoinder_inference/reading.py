"""Reads whole texts, and can begin on them early."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate

from rejoinder.domain.rst import Tree
from rejoinder.domain.text import Utterance, normalise
from rejoinder_inference.bundle import Bundle
from rejoinder_inference.encoder import Encoded, in_groups
from rejoinder_inference.passages import WholeInput
from rejoinder_inference.rst.parser import BEAM_WIDTH, parse

_CHARACTERS_AHEAD = 250_000  # of one batch: about 100 MB of states

_Begun = tuple[WholeInput, Callable[[], Encoded]]


class WholeTexts:
    """Encodes every token of texts, and can begin on them before they are asked for."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        # By Markdown: the batch that is about to be tagged, and the one after it.
        self._ahead: deque[dict[str, _Begun]] = deque(maxlen=2)

    def begin(self, markdowns: Iterable[str]) -> None:
        distinct = list(dict.fromkeys(markdowns))
        sizes = zip(distinct, accumulate(map(len, distinct)), strict=True)
        fitting = [markdown for markdown, total in sizes if total <= _CHARACTERS_AHEAD]
        begun = self._start([normalise(markdown) for markdown in fitting])
        self._ahead.append(dict(zip(fitting, begun, strict=True)))

    def of_markdown(
        self, markdowns: Iterable[str]
    ) -> Iterator[tuple[list[str], list[WholeInput], list[Encoded]]]:
        """Each distinct text once, a bounded group at a time."""

        def start(group: list[str]) -> list[_Begun]:
            begun = {m: batch.pop(m) for batch in self._ahead for m in group if m in batch}
            rest = [markdown for markdown in group if markdown not in begun]
            begun |= zip(rest, self._start([normalise(markdown) for markdown in rest]), strict=True)
            return [begun[markdown] for markdown in group]

        return ((group, *_finish(begun)) for group, begun in in_groups(markdowns, len, start))

    def of_utterances(
        self, utterances: Iterable[Utterance]
    ) -> Iterator[tuple[list[WholeInput], list[Encoded]]]:
        groups = in_groups(utterances, lambda utterance: len(utterance.text), self._start)
        return (_finish(begun) for _, begun in groups)

    def _start(self, utterances: list[Utterance]) -> list[_Begun]:
        texts = [self._bundle.reader.read_whole(utterance) for utterance in utterances]
        waits = self._bundle.encoder.start([text.passage for text in texts])
        return list(zip(texts, waits, strict=True))


def _finish(begun: Sequence[_Begun]) -> tuple[list[WholeInput], list[Encoded]]:
    return [text for text, _ in begun], [wait() for _, wait in begun]


def parse_texts(
    bundle: Bundle, utterances: Iterable[Utterance], beam_width: int = BEAM_WIDTH
) -> dict[Utterance, Tree]:
    network = bundle.require(bundle.model.parser, "parser")
    trees: dict[Utterance, Tree] = {}
    for texts, encoded in WholeTexts(bundle).of_utterances(utterances):
        parsed = parse(network, texts, [each.tokens for each in encoded], beam_width)
        trees |= {text.utterance: tree for text, tree in zip(texts, parsed, strict=True)}
    return trees
