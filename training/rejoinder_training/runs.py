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
from rejoinder_training.lessons import Lessons
from rejoinder_training.parser.documents import Document
from rejoinder_training.recipes import Recipe
from rejoinder_training.stance import evaluation as stance_evaluation
from rejoinder_training.stance.cases import labelled_texts, read_cases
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


def hurried(bundle: Bundle) -> Bundle:
    """With bf16 where it is native, for passes over training data. Serving never uses it."""
    encoder = bundle.model.encoder
    encoder.uses_bfloat16 = encoder.backbone.device.type == "cpu" and has_bfloat16(
        encoder.backbone.device
    )
    return bundle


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
        self._train(Lessons(documents=_training_split(documents)))
        return load_bundle(self.out, self.device)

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
        bundle = self._train_jointly(_with_positions(_with_tags(lessons)))
        stages = self._stages(training)
        trees = parse_texts(bundle, labelled_texts([*stages.tree, *stages.thread]))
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

            parts.append(ablate(bundle, self._stages(rest), held_out, trees, self.recipe.seed))
        return stance_evaluation.join(parts)

    def _train_jointly(self, lessons: Lessons) -> Bundle:
        """Three tasks at once cost the tagger, so a tagger trained alone is brought back in.

        Both runs start from the same weights, so the point halfway between them is a model too.
        """
        tags_only = Lessons([thread.without_positions() for thread in lessons.threads])
        alone = replace(self, out=self.out / "tagger-alone")._train(tags_only)
        joint = replace(self, out=self.out / "joint")._train(lessons).model.state_dict()
        halfway = {name: (joint[name] + own) / 2 for name, own in alone.model.state_dict().items()}
        last_pass = replace(self, recipe=self.recipe.for_last_pass())
        return last_pass._train(lessons, joint | halfway, teacher=alone)

    def _train(
        self,
        lessons: Lessons,
        start: Mapping[str, torch.Tensor] | None = None,
        teacher: Bundle | None = None,
    ) -> Bundle:
        self.out.mkdir(parents=True, exist_ok=True)
        lessons, device = lessons.for_encoder(self.recipe), torch.device(self.device)
        checkpoint = self.out / CHECKPOINT
        model, reader = train(
            lessons, self.recipe, checkpoint, device, self.on_step, start, teacher
        )
        # What follows is fitted to the weights as they will be served: rounded, and read back.
        save_model(self.out, model, reader, UNCALIBRATED)
        return hurried(load_bundle(self.out, self.device))

    def _train_base(self, training: Sequence[Thread]) -> Bundle:
        return self._train(_with_positions(Lessons([t.without_tags() for t in training])))

    def _stages(self, training: Sequence[Thread]) -> Stages:
        return Stages.of(training, self.recipe.unseen_share)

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
        stages = self._stages(training)
        cases = read_cases(bundle, stages.tree, trees, shape.single_pass)
        model.rst_lstm = fit_rst_lstm(cases, shape, self.recipe.seed)
        if unseen := read_cases(bundle, stages.thread, trees, shape.single_pass):
            model.rst_lstm = add_thread_layer(model.rst_lstm, unseen)
        save_model(self.out, model, bundle.reader, UNCALIBRATED)
        return load_bundle(self.out, self.device)

    def _calibrate(
        self, bundle: Bundle, training: Sequence[Thread], dev: Sequence[Thread]
    ) -> Bundle:
        tagger = LocalTagger(load_bundle(bundle.folder, self.device))
        calibration = calibrate(tagger, dev)
        rated = [t for t in training if any(x.rating is not None for x in t.labels.values())]
        if rated:
            on_training = predict(LocalTagger(hurried(bundle)), rated, calibration)
            weights = fit_responsiveness(on_training, calibration)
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
