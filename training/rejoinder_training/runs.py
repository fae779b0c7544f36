"""From labels to finished models in a folder, and the k-fold forms of that."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from rejoinder.errors import RejoinderError
from rejoinder.rst import Tree
from rejoinder.text import Utterance
from rejoinder_inference.bundle import Bundle, load_bundle, save_calibration, save_model
from rejoinder_inference.calibration import UNCALIBRATED, Calibration
from rejoinder_inference.local_tagger import LocalTagger
from rejoinder_inference.reading import parse_texts
from rejoinder_inference.rst_lstm import RstLstmShape
from rejoinder_training.corpus import Thread, assign_folds, split_off_dev
from rejoinder_training.lessons import Lessons, kept_for_tree
from rejoinder_training.parser.documents import Document
from rejoinder_training.recipes import Recipe
from rejoinder_training.stance import evaluation as stance_evaluation
from rejoinder_training.stance.cases import labelled_texts, read_cases
from rejoinder_training.stance.experiments import ablate
from rejoinder_training.stance.fitting import fit_claim_gate, fit_rst_lstm, titles_of
from rejoinder_training.tagger.calibrate import (
    CROSS_FIT_FOLDS,
    calibrate,
    cross_fit,
    fit_responsiveness,
)
from rejoinder_training.tagger.evaluation import quality
from rejoinder_training.tagger.predictions import Predictions, join, predict
from rejoinder_training.trainer import OnStep, has_bfloat16, train

CHECKPOINT = "checkpoint.pt"

log = logging.getLogger(__name__)


def choose_device(name: str | None) -> str:
    """The one named, or else a GPU where there is one."""
    name = name or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.empty(0, device=name)
    except (RuntimeError, AssertionError):
        raise RejoinderError(f"torch finds no device {name!r} here. Give --device cpu.") from None
    return name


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
        trees: Mapping[Utterance, Tree],
        titles: Mapping[str, bool],
        shape: RstLstmShape,
    ) -> Bundle:
        return self._fit_stance(self._train_base(training), training, trees, titles, shape)

    def train_all(
        self, threads: Sequence[Thread], documents: Sequence[Document], titles: Mapping[str, bool]
    ) -> Bundle:
        training, dev = split_off_dev(threads)
        lessons = Lessons(training, _training_split(documents))
        bundle = self._train(_with_positions(_with_tags(lessons)))
        trees = parse_texts(bundle, labelled_texts(self._for_tree(training)))
        bundle = self._fit_stance(bundle, training, trees, titles, RstLstmShape())
        return self._calibrate(bundle, training, dev)

    def cross_validate_tagger(self, threads: Sequence[Thread], folds: int) -> Predictions:
        """Each thread as tagged by a model that was neither trained nor calibrated on it."""
        parts = []
        for run, rest, held_out in self._folds(threads, folds):
            tagger = LocalTagger(run.train_tagger(rest))
            parts.append(predict(tagger, held_out, tagger.calibration))
        return join(parts)

    def cross_validate_stance(
        self, threads: Sequence[Thread], trees: Mapping[Utterance, Tree], folds: int
    ) -> stance_evaluation.Answers:
        """The paper's experiment. Nothing is tuned or stopped early on a held-out fold."""
        parts = []
        for run, rest, held_out in self._folds(threads, folds):
            bundle = run._train_base(rest)
            bundle.model.encoder.uses_bfloat16 = has_bfloat16(torch.device(self.device))
            parts.append(ablate(bundle, self._for_tree(rest), held_out, trees, self.recipe.seed))
        return stance_evaluation.join(parts)

    def _train(self, lessons: Lessons) -> Bundle:
        self.out.mkdir(parents=True, exist_ok=True)
        lessons, device = lessons.for_encoder(self.recipe), torch.device(self.device)
        model, reader = train(lessons, self.recipe, self.out / CHECKPOINT, device, self.on_step)
        # What follows is fitted to the weights as they will be served: rounded, and read back.
        save_model(self.out, model, reader, UNCALIBRATED)
        return load_bundle(self.out, self.device)

    def _train_base(self, training: Sequence[Thread]) -> Bundle:
        return self._train(_with_positions(Lessons([t.without_tags() for t in training])))

    def _for_tree(self, training: Sequence[Thread]) -> Sequence[Thread]:
        return kept_for_tree(training, self.recipe) or training

    def _fit_stance(
        self,
        bundle: Bundle,
        training: Sequence[Thread],
        trees: Mapping[Utterance, Tree],
        titles: Mapping[str, bool],
        shape: RstLstmShape,
    ) -> Bundle:
        model = bundle.model
        model.claim_gate = fit_claim_gate(bundle, titles_of(training) | dict(titles))
        cases = read_cases(bundle, self._for_tree(training), trees, shape.single_pass)
        model.rst_lstm = fit_rst_lstm(cases, shape, self.recipe.seed)
        save_model(self.out, model, bundle.reader, UNCALIBRATED)
        return load_bundle(self.out, self.device)

    def _calibrate(
        self, bundle: Bundle, training: Sequence[Thread], dev: Sequence[Thread]
    ) -> Bundle:
        tagger = LocalTagger(bundle)
        calibration = calibrate(tagger, dev)
        rated = [t for t in training if any(x.rating is not None for x in t.labels.values())]
        if rated:
            weights = fit_responsiveness(predict(tagger, rated, calibration), calibration)
        else:
            log.warning("These labels hold no ratings, so responsiveness uses the shipped weights.")
            weights = load_bundle().calibration.responsiveness
        can_cross_fit = len({thread.id for thread in dev}) >= CROSS_FIT_FOLDS
        held_out = cross_fit(tagger, dev) if can_cross_fit else predict(tagger, dev, calibration)
        measured = quality(held_out, [thread.corpus for thread in dev if thread.by_people])
        save_calibration(self.out, Calibration(calibration.tags, weights), measured)
        return load_bundle(self.out, self.device)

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
