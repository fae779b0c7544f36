"""The tagger, in this process: one encoder pass over a batch, then the heads level by level."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

import torch
from cachetools import TTLCache
from torch import Tensor

from rejoinder.scores import responsiveness
from rejoinder.tagging import Tagging, Turn, ancestors
from rejoinder.text import normalise
from rejoinder_inference.bundle import Bundle
from rejoinder_inference.calibration import Calibration, Floats
from rejoinder_inference.context import Reply, decode
from rejoinder_inference.passages import Passage

CACHED_VECTORS = 50_000  # about 100 MB
_CACHE_SECONDS = 3600  # so that nothing of a deleted comment lingers
_DECIMALS = 4


class LocalTagger:
    def __init__(
        self, bundle: Bundle, device: str = "cpu", cache_size: int = CACHED_VECTORS
    ) -> None:
        self.version = bundle.version
        self.context_size = bundle.model.architecture.context_size
        self.calibration = bundle.calibration
        self._reader = bundle.reader
        precision = torch.float16 if device.startswith("cuda") else torch.float32
        self._encoder = bundle.model.encoder.to(device, precision)
        # Doubles cost little here, and keep the batch's shape out of the rounded result.
        self._decoder = bundle.model.decoder.double()
        self._cache: TTLCache[bytes, Tensor] = TTLCache(cache_size, _CACHE_SECONDS)

    def tag(self, turns: Sequence[Turn]) -> dict[int, Tagging]:
        return {place: tagging for place, (tagging, _) in self.run(turns, self.calibration).items()}

    @torch.inference_mode()
    def run(
        self, turns: Sequence[Turn], calibration: Calibration
    ) -> dict[int, tuple[Tagging, Floats]]:
        """Taggings with their raw logits. Each level sees the tags just given to the one above."""
        utterances = [normalise(turn.text) for turn in turns]
        above = {
            place: ancestors(turns, place, self.context_size)
            for place, turn in enumerate(turns)
            if turn.tags is None
        }
        own = {place: (utterances[place],) for place in above}
        context = {place: tuple(utterances[i] for i in above[place]) for place in above}
        vectors = self._vectors([*own.values(), *filter(None, context.values())])

        tags = [turn.tags or frozenset() for turn in turns]
        results = {}
        for level in _levels(turns):
            replies = [
                Reply(
                    own[place],
                    context[place],
                    [tags[i] for i in above[place]],
                    [turns[i].speaker for i in (*above[place], place)],
                )
                for place in level
            ]
            logits = decode(self._decoder, replies, vectors).numpy()
            probabilities = calibration.probabilities(logits).round(_DECIMALS)
            for place, raw, row in zip(level, logits, probabilities, strict=True):
                tags[place] = calibration.given_tags(row)
                words, rounded = utterances[place].words, tuple(row.tolist())
                score = round(responsiveness(calibration.responsiveness, rounded, words), _DECIMALS)
                results[place] = Tagging(rounded, tags[place], words, score), raw
        return results

    def truncates(self, text: str) -> bool:
        return self._reader.read((normalise(text),)).is_truncated

    def _vectors(self, passages: Iterable[Passage]) -> dict[Passage, Tensor]:
        # Keyed by a digest, the cache holds no text, and an edit cannot meet a stale vector.
        keys = {passage: hashlib.sha256(repr(passage).encode()).digest() for passage in passages}
        vectors = {
            p: vector for p, key in keys.items() if (vector := self._cache.get(key)) is not None
        }
        if missing := [passage for passage in keys if passage not in vectors]:
            encoded = self._encoder([self._reader.read(passage) for passage in missing]).cpu()
            for passage, vector in zip(missing, encoded, strict=True):
                vectors[passage] = vector
                if self._cache.maxsize:
                    self._cache[keys[passage]] = vector.clone()  # a view would pin its batch
        return vectors


def _levels(turns: Sequence[Turn]) -> list[list[int]]:
    """The turns to tag, grouped so that each comes after all its ancestors."""
    depths: list[int] = []
    levels: dict[int, list[int]] = defaultdict(list)
    for place, turn in enumerate(turns):
        depths.append(0 if turn.parent is None else depths[turn.parent] + 1)
        if turn.tags is None:
            levels[depths[place]].append(place)
    return [levels[depth] for depth in sorted(levels)]
