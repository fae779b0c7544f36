"""Passages' vectors, kept so that a parent or a title is encoded once."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from cachetools import TTLCache

from rejoinder.domain.text import normalise
from rejoinder_inference.bundle import Bundle
from rejoinder_inference.encoder import Encoded, in_groups
from rejoinder_inference.layers import Array

CACHED_PASSAGES = 10_000  # about 35 MB
_SECONDS = 3600  # so that nothing of a deleted comment lingers

# The Markdown of one post, or of several ancestors that are read together.
Texts = tuple[str, ...]


class Vectors(NamedTuple):
    for_tags: Array
    for_stance: Array


class VectorCache:
    def __init__(self, bundle: Bundle, size: int) -> None:
        self._bundle = bundle
        self._cache: TTLCache[bytes, Vectors] = TTLCache(size, _SECONDS)

    def of(
        self, passages: Iterable[Texts], at_hand: Mapping[Texts, Vectors]
    ) -> dict[Texts, Vectors]:
        found = {p: at_hand.get(p) or self._cache.get(_key(p)) for p in dict.fromkeys(passages)}
        known = {passage: vectors for passage, vectors in found.items() if vectors}
        missing = [passage for passage in found if passage not in known]
        for group, waits in in_groups(missing, lambda p: sum(map(len, p)), self._start):
            known |= {p: self.keep(p, wait()) for p, wait in zip(group, waits, strict=True)}
        return known

    def keep(self, passage: Texts, encoded: Encoded) -> Vectors:
        vectors = Vectors(encoded.vector.copy(), encoded.mean)  # a view would pin its batch
        if self._cache.maxsize:
            self._cache[_key(passage)] = vectors
        return vectors

    def _start(self, passages: list[Texts]) -> list[Callable[[], Encoded]]:
        read = self._bundle.reader.read
        return self._bundle.encoder.start([read(tuple(map(normalise, p))) for p in passages])


def _key(passage: Texts) -> bytes:
    """A digest, so that the cache holds no text and an edit cannot meet a stale vector."""
    return hashlib.sha256(repr(passage).encode()).digest()
