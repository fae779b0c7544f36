"""Every model, in this process: one encoder pass over a batch, then the small heads."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from rejoinder.domain.model_card import ModelCard
from rejoinder.domain.scores import responsiveness
from rejoinder.domain.tagging import Tagging, Turn, ancestors
from rejoinder.domain.text import Utterance, normalise
from rejoinder_inference.bundle import Bundle
from rejoinder_inference.calibration import Calibration, Floats
from rejoinder_inference.context import Reply, decode
from rejoinder_inference.languages import unknown_language
from rejoinder_inference.rhetorician import Analysis, Rhetorician
from rejoinder_inference.rst_lstm import ANCESTORS
from rejoinder_inference.vector_cache import CACHED_PASSAGES, Texts, VectorCache, Vectors

_DECIMALS = 4


class LocalTagger:
    def __init__(self, bundle: Bundle, cache_size: int = CACHED_PASSAGES) -> None:
        self.version = bundle.version
        self._k = bundle.model.parts.architecture.context_size
        self.context_size = max(self._k, ANCESTORS if bundle.model.rst_lstm else 0)
        self.calibration = bundle.calibration
        threshold = bundle.forecaster.threshold if bundle.forecaster else None
        self.card = ModelCard(bundle.quality, threshold)
        self._bundle = bundle
        self._decoder = bundle.require(bundle.model.decoder, "tagger")
        self._vectors = VectorCache(bundle, cache_size)
        self._rhetorician = Rhetorician(bundle, self._vectors) if bundle.model.parser else None

    def expect(self, texts: Iterable[str]) -> None:
        if self._rhetorician:
            self._rhetorician.texts.begin(texts)

    def tag(self, turns: Sequence[Turn]) -> dict[int, Tagging]:
        rhetoric, utterances, at_hand = (
            self._rhetorician.read(turns) if self._rhetorician else Analysis({}, _read(turns), {})
        )
        known = self._bundle.model.parts.languages
        languages = {text: unknown_language(said, known) for text, said in utterances.items()}
        taggings, turns = {}, list(turns)
        for place, turn in enumerate(turns):
            if turn.tags is None and (language := languages[turn.text]):
                taggings[place] = Tagging.none(language)
                turns[place] = replace(turn, tags=frozenset())
        tagged = self._decode(turns, utterances, at_hand, self.calibration)
        return taggings | {p: replace(t, rhetoric=rhetoric.get(p)) for p, (t, _) in tagged.items()}

    def run(
        self, turns: Sequence[Turn], calibration: Calibration
    ) -> dict[int, tuple[Tagging, Floats]]:
        """The tags alone, with their raw logits."""
        return self._decode(turns, _read(turns), {}, calibration)

    def truncates(self, text: str) -> bool:
        return self._bundle.reader.read((normalise(text),)).is_truncated

    def _decode(
        self,
        turns: Sequence[Turn],
        utterances: Mapping[str, Utterance],
        at_hand: Mapping[Texts, Vectors],
        calibration: Calibration,
    ) -> dict[int, tuple[Tagging, Floats]]:
        """Each level sees the tags just given to the one above."""
        above = {
            place: ancestors(turns, place, self._k)
            for place, turn in enumerate(turns)
            if turn.tags is None
        }
        own = {place: (turns[place].text,) for place in above}
        context = {place: tuple(turns[i].text for i in above[place]) for place in above}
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
            logits = decode(self._decoder, replies, vectors)
            probabilities = calibration.probabilities(logits).round(_DECIMALS).tolist()
            for place, raw, row in zip(level, logits, probabilities, strict=True):
                tags[place] = calibration.given_tags(row)
                words = utterances[turns[place].text].words
                score = round(responsiveness(calibration.responsiveness, row, words), _DECIMALS)
                tagging = Tagging(tuple(row), tags[place], words, score)
                parent_tags = tags[above[place][-1]] if above[place] else frozenset()
                results[place] = self._with_risk(tagging, parent_tags), raw
        return results

    def _with_risk(self, tagging: Tagging, parent_tags: frozenset[str]) -> Tagging:
        if (forecaster := self._bundle.forecaster) is None:
            return tagging
        risk = round(forecaster.risk(tagging.probabilities, parent_tags), _DECIMALS)
        return replace(tagging, risk=risk, reasons=forecaster.reasons(tagging.tags))


def _read(turns: Sequence[Turn]) -> dict[str, Utterance]:
    return {turn.text: normalise(turn.text) for turn in turns if turn.tags is None}


def _levels(turns: Sequence[Turn]) -> list[list[int]]:
    """The turns to tag, grouped so that each comes after its ancestors that are to be tagged."""
    above: list[int] = []
    levels: dict[int, list[int]] = defaultdict(list)
    for place, turn in enumerate(turns):
        parent = turn.parent
        above.append(0 if parent is None else above[parent] + (turns[parent].tags is None))
        if turn.tags is None:
            levels[above[place]].append(place)
    return [levels[count] for count in sorted(levels)]
