"""Text in, annotations out, on any runtime: one encoder pass over a batch, then the small heads."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from rejoinder.domain.abuse import ABUSE_KINDS
from rejoinder.domain.model_card import ModelCard
from rejoinder.domain.scores import Factors
from rejoinder.domain.tagging import Rhetoric, Tagging, Turn
from rejoinder.domain.tags import TAG_NAMES
from rejoinder.domain.text import Utterance, normalise
from rejoinder_inference.architecture import STANCE_ANCESTORS
from rejoinder_inference.calibration import Calibration
from rejoinder_inference.folder.files import load_model
from rejoinder_inference.folder.model import Model
from rejoinder_inference.runtimes import CPU, Runtime, open_runtime
from rejoinder_inference.steps.encoding import TextEncoder, Texts, Vectors
from rejoinder_inference.steps.languages import unknown_language
from rejoinder_inference.steps.parsing.parser import Parser
from rejoinder_inference.steps.replies import Replies
from rejoinder_inference.steps.rhetoric import RhetoricBatch
from rejoinder_inference.steps.scoring import Scorer, Scores, tag_sets
from rejoinder_inference.steps.stance import StancePredictor

_WEIGHT_OF_A_REASON = 0.5  # the least by which a tag raises the log odds of risk


class Annotator:
    def __init__(self, model: Model, runtime: Runtime, encoder: TextEncoder | None = None) -> None:
        self.model = model
        self.runtime = runtime
        self.encoder = encoder or TextEncoder(model, runtime)
        self._scorer = Scorer(model, runtime, model.calibration)
        self._parser = Parser(model, runtime) if model.has("rst_parser") else None
        self._stance = StancePredictor(model, runtime) if model.has("rst_lstm") else None
        self._k = model.architecture.context_size

        self.version = model.version
        self.context_size = max(self._k, STANCE_ANCESTORS if self._stance else 0)
        calibration = model.calibration
        moves = {tag: weight for tag, weight in calibration.substance.items() if tag in TAG_NAMES}
        self.card = ModelCard(model.quality, calibration.alert_threshold, moves, model.learned_from)
        (raising,) = model.weights.get("forecaster.own.weight", [()])
        weights = zip(TAG_NAMES, raising, strict=False)
        self._reasons = frozenset(tag for tag, weight in weights if weight >= _WEIGHT_OF_A_REASON)

    @classmethod
    def load(cls, folder: Path | None = None, device: str = CPU) -> Self:
        """Runs the shipped model, or the one in a folder, in this process."""
        model = load_model(folder)
        return cls(model, open_runtime(model, device))

    def expect(self, texts: Iterable[str]) -> None:
        self.encoder.begin(texts)

    def tag(self, turns: Sequence[Turn]) -> dict[int, Tagging]:
        # 1. Encode each text once, and parse it while its tokens' states are at hand.
        utterances: dict[str, Utterance] = {}
        at_hand: dict[Texts, Vectors] = {}
        batch = self._parser and RhetoricBatch(turns, self.encoder, self._parser, self._stance)
        for group in self.encoder.whole(turn.text for turn in turns if turn.tags is None):
            utterances |= {markdown: each.text.utterance for markdown, each in group.items()}
            at_hand |= {(markdown,): each.vectors for markdown, each in group.items()}
            if batch:
                batch.read(group)

        # 2. A comment in an unknown language gets nothing, and is only context for its replies.
        known = self.model.languages
        languages = {text: unknown_language(said, known) for text, said in utterances.items()}
        taggings, turns = {}, list(turns)
        for place, turn in enumerate(turns):
            if turn.tags is None and (language := languages[turn.text]):
                taggings[place] = Tagging.none(language)
                turns[place] = replace(turn, tags=frozenset())
        if all(turn.tags is not None for turn in turns):
            return taggings

        # 3. Run the heads. Stance comes last, since it reads the tags.
        scores = self._scorer(Replies(turns, utterances, self.encoder, at_hand, self._k))
        places = scores.replies.places
        probabilities = dict(
            zip(places, map(tuple, scores.tags.probabilities.tolist()), strict=True)
        )
        rhetoric = batch.conclude(probabilities, at_hand) if batch else {}
        return taggings | dict(self._taggings(scores, probabilities, rhetoric))

    def read(self, turns: Sequence[Turn]) -> Replies:
        """Encodes the turns to tag, so that they can be scored any number of times."""
        utterances = {turn.text: normalise(turn.text) for turn in turns if turn.tags is None}
        return Replies(turns, utterances, self.encoder, {}, self._k)

    def score(self, replies: Replies, calibration: Calibration | None = None) -> Scores:
        """Gives the heads' raw scores, without rhetoric, for fitting and evaluating."""
        scorer = Scorer(self.model, self.runtime, calibration) if calibration else self._scorer
        return scorer(replies)

    def _taggings(
        self,
        scores: Scores,
        probabilities: dict[int, tuple[float, ...]],
        rhetoric: dict[int, Rhetoric],
    ) -> Iterator[tuple[int, Tagging]]:
        nothing, abuse = [None] * len(probabilities), scores.abuse
        has_factors = self.model.has("responsiveness")
        rows = zip(
            probabilities,
            tag_sets(scores.tags.given),
            scores.replies.words.tolist(),
            scores.responsiveness.scores.tolist(),
            nothing if scores.risk is None else scores.risk.tolist(),
            scores.responsiveness.factors.tolist(),
            abuse.given.tolist() if abuse else nothing,
            abuse.probabilities.max(1).tolist() if abuse else nothing,
            strict=True,
        )
        for place, tags, words, responsiveness, risk, factors, flags, abuse_score in rows:
            kinds = [
                kind for kind, is_given in zip(ABUSE_KINDS, flags or (), strict=False) if is_given
            ]
            yield (
                place,
                Tagging(
                    probabilities[place],
                    tags,
                    words,
                    responsiveness,
                    rhetoric.get(place),
                    risk,
                    tags & self._reasons,
                    factors=Factors(*factors) if has_factors else None,
                    abuse=kinds[-1] if kinds else None,
                    abuse_score=abuse_score,
                ),
            )
