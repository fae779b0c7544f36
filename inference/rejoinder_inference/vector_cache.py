"""Passages' vectors, kept so that a parent or a title is encoded once."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cachetools import TTLCache
from torch import Tensor

from rejoinder_inference.encoder import Encoded, Encoder
from rejoinder_inference.passages import Passage, PassageReader

CACHED_PASSAGES = 30_000  # about 120 MB
_SECONDS = 3600  # so that nothing of a deleted comment lingers


class Vectors(NamedTuple):
    for_tags: Tensor
    for_stance: Tensor


class VectorCache:
    def __init__(self, encoder: Encoder, reader: PassageReader, size: int) -> None:
        self._encoder = encoder
        self._reader = reader
        self._cache: TTLCache[bytes, Vectors] = TTLCache(size, _SECONDS)

    def of(
        self, passages: Iterable[Passage], at_hand: Mapping[Passage, Vectors]
    ) -> dict[Passage, Vectors]:
        found = {p: at_hand.get(p) or self._cache.get(_key(p)) for p in dict.fromkeys(passages)}
        missing = [passage for passage, vectors in found.items() if vectors is None]
        encoded = self._encoder([self._reader.read(passage) for passage in missing])
        known = {passage: vectors for passage, vectors in found.items() if vectors}
        return known | dict(zip(missing, map(self.keep, missing, encoded), strict=True))

    def keep(self, passage: Passage, encoded: Encoded) -> Vectors:
        # Copies, since a view would pin its batch.
        vectors = Vectors(encoded.vector.to("cpu", copy=True), encoded.mean.to("cpu", copy=True))
        if self._cache.maxsize:
            self._cache[_key(passage)] = vectors
        return vectors


def _key(passage: Passage) -> bytes:
    """A digest, so that the cache holds no text and an edit cannot meet a stale vector."""
    return hashlib.sha256(repr(passage).encode()).digest()
