"""From labels to finished models in a folder, and the k-fold forms of that."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from msgspec.structs import replace as changed

from rejoinder.errors import RejoinderError
from rejoinder_inference.bundle import (
    Bundle,
    load_bundle,
    load_trained,
    save_calibration,
    save_model,
)
from rejoinder_inference.calibration import UNCALIBRATED, Calibration
from rejoinder_inference.layers import Array
from rejoinder_inference.local_tagger import LocalTagger
from rejoinder_inference.rst_lstm import RstLstmShape
from rejoinder_training.corpus import Thread, assign_folds, split_off_dev
from rejoinder_training.devices import load_on
from rejoinder_training.lessons import Lessons
from rejoinder_training.parser.documents import Document
from rejoinder_training.recipes import Recipe
from rejoinder_training.stance import evaluation as stance_evaluation
from rejoinder_training.stance.cases import read_cases
from rejoinder_training.stance.experiments import ablate
from rejoinder_training.stance.fitting import (
    add_thread_layer,
    fit_claim_gate,
    fit_rst_lstm,
    titles_of,
)
from rejoinder_training.stance.stages import Stages
from rejoinder_training.tagger.calibrate import (
    CROSS_FIT_FOLDS,
    calibrate,
    cross_fit,
    fit_responsiveness,
)
from rejoinder_training.tagger.evaluation import quality
from rejoinder_training.tagger.predictions import Predictions, join, predict
from rejoinder_training.teaching import taught
from rejoinder_training.trainer import OnStep, train

CHECKPOINT = "checkpoint.pt"

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Run:
    recipe: Recipe
    out: Path
    device: str
    on_step: OnStep

    def train_tagger(self, threads: Sequence[Thread]) -> Bundle:
        training, dev = split_off_dev([thread.without_positions() for thread in threads])
        return self._calibrate(self._train(_with_tags(Lessons(training))), training, dev)

    def train_parser(self, documents: Sequence[Document]) -> Bundle:
        return self._train(Lessons(documents=_training_split(documents)))

    def train_stance(
        self,
        training: Sequence[Thread],
        parser: Bundle,
        titles: Mapping[str, bool],
        shape: RstLstmShape,
    ) -> Bundle:
        return self._fit_stance(self._train_base(training), training, parser, titles, shape)

    def train_all(
        self,
        threads: Sequence[Thread],
        documents: Sequence[Document],
        titles: Mapping[str, bool],
    ) -> Bundle:
        training, dev = split_off_dev(threads)
        lessons = _with_positions(_with_tags(Lessons(training, _training_split(documents))))
        tags_only = Lessons([thread.without_positions() for thread in training])
        alone = replace(self, out=self.out / "tagger-alone")._train(tags_only)
        joint = replace(self, out=self.out / "joint")._train(lessons)
        lessons = replace(lessons, threads=taught(training, LocalTagger(alone)))
        last_pass = replace(self, recipe=self.recipe.for_last_pass())
        bundle = last_pass._train(lessons, _halfway(joint, alone))
        bundle = self._fit_stance(bundle, training, bundle, titles, RstLstmShape())
        return self._calibrate(bundle, training, dev)

    def cross_validate_tagger(self, threads: Sequence[Thread], folds: int) -> Predictions:
        """Each thread as tagged by a model that was neither trained nor calibrated on it."""
        parts = []
        for run, rest, held_out in self._folds(threads, folds):
            tagger = LocalTagger(run.train_tagger(rest))
            parts.append(predict(tagger, held_out, tagger.calibration))
        return join(parts)

    def cross_validate_stance(
        self, threads: Sequence[Thread], parser: Bundle, folds: int
    ) -> stance_evaluation.Answers:
        """The paper's experiment. Nothing is tuned or stopped early on a held-out fold."""
        return stance_evaluation.join(
            [
                ablate(
                    run._train_base(rest), self._stages(rest), held_out, parser, self.recipe.seed
                )
                for run, rest, held_out in self._folds(threads, folds)
            ]
        )

    def _train(self, lessons: Lessons, start: Mapping[str, Array] | None = None) -> Bundle:
        self.out.mkdir(parents=True, exist_ok=True)
        lessons, device = lessons.for_encoder(self.recipe), torch.device(self.device)
        trained = train(lessons, self.recipe, self.out / CHECKPOINT, device, self.on_step, start)
        # What follows is fitted to the weights as they will be served: rounded, and read back.
        save_model(self.out, trained, UNCALIBRATED)
        return load_on(self.out, self.device)

    def _train_base(self, training: Sequence[Thread]) -> Bundle:
        return self._train(_with_positions(Lessons([t.without_tags() for t in training])))

    def _stages(self, training: Sequence[Thread]) -> Stages:
        return Stages.of(training, self.recipe.unseen_share)

    def _fit_stance(
        self,
        bundle: Bundle,
        training: Sequence[Thread],
        parser: Bundle,
        titles: Mapping[str, bool],
        shape: RstLstmShape,
    ) -> Bundle:
        def add(weights: Mapping[str, Array], **parts: object) -> Bundle:
            old = load_trained(self.out)
            new = replace(
                old, parts=changed(old.parts, **parts), weights={**old.weights, **weights}
            )
            save_model(self.out, new, UNCALIBRATED)
            return load_on(self.out, self.device)

        gate = fit_claim_gate(bundle, titles_of(training) | dict(titles))
        gated, stages = add(gate, claim_gate=bool(gate)), self._stages(training)
        parser = gated if parser is bundle else parser
        cases = read_cases(gated, stages.tree, parser, shape.single_pass)
        model = fit_rst_lstm(cases, shape, self.recipe.seed)
        if unseen := read_cases(gated, stages.thread, parser, shape.single_pass):
            model = add_thread_layer(model, unseen)
        weights = {f"rst_lstm.{name}": weight for name, weight in model.layers.weights.items()}
        return add(weights, rst_lstm=model.shape)

    def _calibrate(
        self, bundle: Bundle, training: Sequence[Thread], dev: Sequence[Thread]
    ) -> Bundle:
        tagger = LocalTagger(bundle)
        calibration = calibrate(tagger, dev)
        rated = [t for t in training if any(x.rating is not None for x in t.labels.values())]
        if rated:
            on_training = predict(tagger, rated, calibration)
            weights = fit_responsiveness(on_training, calibration)
        else:
            log.warning("These labels hold no ratings, so responsiveness uses the shipped weights.")
            weights = load_bundle().calibration.responsiveness
        can_cross_fit = len({thread.id for thread in dev}) >= CROSS_FIT_FOLDS
        held_out = cross_fit(tagger, dev) if can_cross_fit else predict(tagger, dev, calibration)
        measured = quality(held_out, [thread.corpus for thread in dev if thread.by_people])
        save_calibration(self.out, Calibration(calibration.tags, weights), measured)
        return load_on(self.out, self.device)

    def _folds(
        self, threads: Sequence[Thread], folds: int
    ) -> Iterator[tuple["Run", list[Thread], list[Thread]]]:
        threads = [replace(thread, is_dev=False) for thread in threads]
        fold_of = assign_folds(threads, folds)
        for fold in range(folds):

            def on_step(done: int, steps: int, loss: float, fold: int = fold) -> None:
                self.on_step(fold * steps + done, folds * steps, loss)

            yield (
                replace(self, out=self.out / f"fold-{fold + 1}", on_step=on_step),
                [thread for thread in threads if fold_of[thread.id] != fold],
                [thread for thread in threads if fold_of[thread.id] == fold],
            )


def _halfway(joint: Bundle, alone: Bundle) -> dict[str, Array]:
    """Three tasks at once cost the tagger, so a tagger trained alone is brought back in.

    Both runs start from the same weights, so the point halfway between them is a model too.
    """
    first, second = (load_trained(bundle.folder).weights for bundle in (joint, alone))
    return {name: (w.astype("float32") + second.get(name, w)) / 2 for name, w in first.items()}


def _training_split(documents: Sequence[Document]) -> list[Document]:
    if training := [document for document in documents if document.split == "train"]:
        return training
    raise RejoinderError("The treebank has no training documents. Mark some as train.")


def _with_tags(lessons: Lessons) -> Lessons:
    if not lessons.has_tags:
        raise RejoinderError("No label outside the dev split has tags. Add training labels.")
    return lessons


def _with_positions(lessons: Lessons) -> Lessons:
    if not lessons.positions:
        raise RejoinderError(
            "No training label has a stance and a known title. "
            "Give stance and premise columns, and the submissions' dump with --posts."
        )
    return lessons
