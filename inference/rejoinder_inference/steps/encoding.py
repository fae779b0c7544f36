"""Encodes texts a bounded group at a time, can begin on them early, and keeps their vectors."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import accumulate, chain, pairwise
from typing import NamedTuple, TypeVar

from cachetools import TTLCache
from tokenizers import Tokenizer

from rejoinder.domain.text import Utterance, normalise
from rejoinder_inference.arrays import Floats32
from rejoinder_inference.folder.model import Model
from rejoinder_inference.runtimes import Runtime
from rejoinder_inference.steps.passages import Packed, PassageReader, WholeInput

CACHED_PASSAGES = 10_000  # about 35 MB
_CACHE_SECONDS = 3600  # so that nothing of a deleted comment lingers
_CHARACTERS_A_GROUP = 40_000  # their tokens' states are held until they have been used
_CHARACTERS_AHEAD = 250_000  # of one batch: about 100 MB of states

# The Markdown of one post, or of several ancestors that are read together.
Texts = tuple[str, ...]

_Text = TypeVar("_Text")
_Begun = TypeVar("_Begun")


class Vectors(NamedTuple):
    vector: Floats32  # what the tagger reads
    mean: Floats32  # of the text's tokens: what stance and relevance read


class Encoded(NamedTuple):
    text: WholeInput
    vectors: Vectors
    tokens: Floats32  # [tokens, width]


def vector_cache(size: int = CACHED_PASSAGES) -> TTLCache[bytes, Vectors]:
    """Makes a cache whose keys are digests, so that it holds no text and no edit meets it stale."""
    return TTLCache(size, _CACHE_SECONDS)


class TextEncoder:
    def __init__(self, model: Model, runtime: Runtime, cache_size: int = CACHED_PASSAGES) -> None:
        self.reader = PassageReader(Tokenizer.from_str(model.tokenizer), model.architecture)
        self._runtime = runtime
        self._cache = vector_cache(cache_size)
        # By Markdown: the batch that is about to be tagged, and the one after it.
        self._ahead: deque[dict[str, Callable[[], Encoded]]] = deque(maxlen=2)

    def begin(self, markdowns: Iterable[str]) -> None:
        """Starts on texts that `whole` will be asked for."""
        distinct = list(dict.fromkeys(markdowns))
        sizes = zip(distinct, accumulate(map(len, distinct)), strict=True)
        fitting = [markdown for markdown, total in sizes if total <= _CHARACTERS_AHEAD]
        begun: dict[str, Callable[[], Encoded]] = {}
        for group in _groups(fitting, len):
            begun |= zip(group, self._start_whole(list(map(normalise, group))), strict=True)
        self._ahead.append(begun)

    def whole(self, markdowns: Iterable[str]) -> Iterator[dict[str, Encoded]]:
        """Encodes every token of each distinct text, and keeps its vectors."""

        def start(group: list[str]) -> list[Callable[[], Encoded]]:
            begun = {m: batch.pop(m) for batch in self._ahead for m in group if m in batch}
            if rest := [markdown for markdown in group if markdown not in begun]:
                begun |= zip(rest, self._start_whole(list(map(normalise, rest))), strict=True)
            return [begun[markdown] for markdown in group]

        for group, waits in _one_ahead(_groups(markdowns, len), start):
            encoded = {markdown: wait() for markdown, wait in zip(group, waits, strict=True)}
            self._keep({(markdown,): each.vectors for markdown, each in encoded.items()})
            yield encoded

    def utterances(self, utterances: Iterable[Utterance]) -> Iterator[list[Encoded]]:
        """Encodes every token of texts that are not Markdown, such as a treebank's."""
        groups = _groups(utterances, lambda utterance: len(utterance.text))
        return ([wait() for wait in waits] for _, waits in _one_ahead(groups, self._start_whole))

    def vectors(
        self, passages: Iterable[Texts], at_hand: Mapping[Texts, Vectors]
    ) -> dict[Texts, Vectors]:
        """Gives the passages' vectors, and encodes only those that it has not seen lately."""

        def start(group: list[Texts]) -> Callable[[], Sequence[Floats32]]:
            packed = Packed([self.reader.read(tuple(map(normalise, texts))) for texts in group])
            return self._runtime.encode(packed.inputs, with_states=False)

        found = {p: at_hand.get(p) or self._cache.get(_key(p)) for p in dict.fromkeys(passages)}
        known = {passage: vectors for passage, vectors in found.items() if vectors}
        missing = _groups((p for p in found if p not in known), lambda p: sum(map(len, p)))
        for group, wait in _one_ahead(missing, start):
            rows = zip(group, *wait(), strict=True)
            new = {passage: Vectors(vector.copy(), mean.copy()) for passage, vector, mean in rows}
            self._keep(new)
            known |= new
        return known

    def _start_whole(self, utterances: list[Utterance]) -> list[Callable[[], Encoded]]:
        texts = [self.reader.read_whole(utterance) for utterance in utterances]
        packed = Packed([text.passage for text in texts])
        wait = self._runtime.encode(packed.inputs, with_states=True)

        @cache
        def finish() -> list[Encoded]:
            vectors, means, states = wait()
            tokens = states[packed.token_rows()]
            spans = pairwise(accumulate((len(text.token_starts) for text in texts), initial=0))
            # Copies, since a view would pin its whole group in the cache.
            return [
                Encoded(text, Vectors(vectors[row].copy(), means[row].copy()), tokens[start:end])
                for text, row, (start, end) in zip(texts, packed.first_windows, spans, strict=True)
            ]

        return [partial(lambda place: finish()[place], place) for place in range(len(texts))]

    def _keep(self, vectors: Mapping[Texts, Vectors]) -> None:
        if self._cache.maxsize:
            self._cache.update({_key(passage): each for passage, each in vectors.items()})


def _groups(texts: Iterable[_Text], size: Callable[[_Text], int]) -> list[list[_Text]]:
    """Gives each distinct text once, shortest first, so that like lengths share a pass."""
    groups: dict[int, list[_Text]] = {}
    characters = 0
    for text in sorted(dict.fromkeys(texts), key=size):
        characters += size(text)
        groups.setdefault(characters // _CHARACTERS_A_GROUP, []).append(text)
    return list(groups.values())


def _one_ahead(
    groups: Iterable[list[_Text]], start: Callable[[list[_Text]], _Begun]
) -> Iterator[tuple[list[_Text], _Begun]]:
    """Starts each group before the last is handed on."""
    started = ((group, start(group)) for group in groups)
    return (each for each, _ in pairwise(chain(started, [None])) if each)


def _key(passage: Texts) -> bytes:
    return hashlib.sha256(repr(passage).encode()).digest()
