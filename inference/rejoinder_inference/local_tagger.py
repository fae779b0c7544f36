"""Every model, in this process: one encoder pass over a batch, then the small heads."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch

from rejoinder.model_card import ModelCard
from rejoinder.scores import responsiveness
from rejoinder.tagging import Tagging, Turn, ancestors
from rejoinder.text import Utterance, normalise
from rejoinder_inference.bundle import Bundle
from rejoinder_inference.calibration import Calibration, Floats
from rejoinder_inference.context import Reply, decode
from rejoinder_inference.passages import Passage
from rejoinder_inference.rhetorician import Rhetorician
from rejoinder_inference.rst_lstm import ANCESTORS
from rejoinder_inference.vector_cache import CACHED_PASSAGES, VectorCache, Vectors

_DECIMALS = 4


class LocalTagger:
    def __init__(self, bundle: Bundle, cache_size: int = CACHED_PASSAGES) -> None:
        self.version = bundle.version
        self._k = bundle.model.architecture.context_size
        self.context_size = max(self._k, ANCESTORS if bundle.model.rst_lstm else 0)
        self.calibration = bundle.calibration
        threshold = bundle.forecaster.threshold if bundle.forecaster else None
        self.card = ModelCard(bundle.quality, threshold)
        self._forecaster = bundle.forecaster
        self._reader = bundle.reader
        self._decoder = bundle.require(bundle.model.decoder, "tagger")
        self._vectors = VectorCache(bundle.model.encoder, bundle.reader, cache_size)
        self._rhetorician = Rhetorician(bundle, self._vectors) if bundle.model.parser else None

    @torch.inference_mode()
    def tag(self, turns: Sequence[Turn]) -> dict[int, Tagging]:
        utterances = [normalise(turn.text) for turn in turns]
        rhetoric, at_hand = (
            self._rhetorician.read(turns, utterances) if self._rhetorician else ({}, {})
        )
        tagged = self._decode(turns, utterances, at_hand, self.calibration)
        return {place: replace(t, rhetoric=rhetoric.get(place)) for place, (t, _) in tagged.items()}

    @torch.inference_mode()
    def run(
        self, turns: Sequence[Turn], calibration: Calibration
    ) -> dict[int, tuple[Tagging, Floats]]:
        """The tags alone, with their raw logits."""
        return self._decode(turns, [normalise(turn.text) for turn in turns], {}, calibration)

    def truncates(self, text: str) -> bool:
        return self._reader.read((normalise(text),)).is_truncated

    def _decode(
        self,
        turns: Sequence[Turn],
        utterances: Sequence[Utterance],
        at_hand: Mapping[Passage, Vectors],
        calibration: Calibration,
    ) -> dict[int, tuple[Tagging, Floats]]:
        """Each level sees the tags just given to the one above."""
        above = {
            place: ancestors(turns, place, self._k)
            for place, turn in enumerate(turns)
            if turn.tags is None
        }
        own = {place: (utterances[place],) for place in above}
        context = {place: tuple(utterances[i] for i in above[place]) for place in above}
        encoded = self._vectors.of([*own.values(), *filter(None, context.values())], at_hand)
        vectors = {passage: each.for_tags for passage, each in encoded.items()}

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
                tagging = Tagging(rounded, tags[place], words, score)
                parent_tags = tags[above[place][-1]] if above[place] else frozenset()
                results[place] = self._with_risk(tagging, parent_tags), raw
        return results

    def _with_risk(self, tagging: Tagging, parent_tags: frozenset[str]) -> Tagging:
        if self._forecaster is None:
            return tagging
        risk = round(self._forecaster.risk(tagging.probabilities, parent_tags), _DECIMALS)
        return replace(tagging, risk=risk, reasons=self._forecaster.reasons(tagging.tags))


def _levels(turns: Sequence[Turn]) -> list[list[int]]:
    """The turns to tag, grouped so that each comes after all its ancestors."""
    depths: list[int] = []
    levels: dict[int, list[int]] = defaultdict(list)
    for place, turn in enumerate(turns):
        depths.append(0 if turn.parent is None else depths[turn.parent] + 1)
        if turn.tags is None:
            levels[depths[place]].append(place)
    return [levels[depth] for depth in sorted(levels)]
