"""From labels to a finished model in a folder, and the k-fold forms of that."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rejoinder.errors import RejoinderError
from rejoinder_inference.architecture import is_plain_bert
from rejoinder_inference.folder.files import as_stored, save_model
from rejoinder_inference.folder.model import Model
from rejoinder_inference.runtimes import CPU, TORCH_CPU
from rejoinder_inference.runtimes.on_torch import find_device
from rejoinder_training.datasets.corpus import Thread, assign_folds, split_off_dev
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.evaluation import stance as stance_evaluation
from rejoinder_training.evaluation.predictions import LabelledSet, Predictions, join
from rejoinder_training.fitting.stance_stages import Stages
from rejoinder_training.frozen_model import FrozenModel
from rejoinder_training.recipes import Recipe
from rejoinder_training.stance_ablations import ablate
from rejoinder_training.tasks import all_tasks
from rejoinder_training.trainer import OnStep, train

CHECKPOINT = "checkpoint.pt"

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Run:
    recipe: Recipe
    out: Path
    device: str
    on_step: OnStep
    start: Model | None = None  # whose weights training starts from
    parser: FrozenModel | None = None  # for a run that trains no parser of its own

    def train(self, data: TrainingData) -> FrozenModel:
        """Trains every head that the data has labels for, finishes each, and saves the model."""
        frozen = self._train_encoder(data)
        for task in all_tasks():
            if frozen.model.has(task.network.name):
                frozen = task.finish(frozen, data, self.recipe)
        return replace(frozen, model=save_model(self.out, frozen.model))

    def train_tagger(self, threads: Sequence[Thread]) -> FrozenModel:
        training, dev = split_off_dev([thread.without_positions() for thread in threads])
        return self.train(require_tags(TrainingData(training, dev=dev)))

    def cross_validate_tagger(self, threads: Sequence[Thread], folds: int) -> Predictions:
        """Tags each thread with a model that was neither trained nor calibrated on it."""
        return join(
            [
                LabelledSet(run.train_tagger(rest).annotator, held_out).predict()
                for run, rest, held_out in self._folds(threads, folds)
            ]
        )

    def cross_validate_stance(
        self, threads: Sequence[Thread], folds: int
    ) -> stance_evaluation.Answers:
        """Runs the paper's experiment. Nothing is tuned or stopped early on a held-out fold."""
        parts = []
        for run, rest, held_out in self._folds([t.only_positions() for t in threads], folds):
            base = run._train_encoder(require_positions(TrainingData(rest)))
            stages = Stages.of(rest, self.recipe.unseen_share)
            parts.append(ablate(base, stages, held_out, self.recipe.seed))
        return stance_evaluation.join(parts)

    def _train_encoder(self, data: TrainingData) -> FrozenModel:
        self.out.mkdir(parents=True, exist_ok=True)
        checkpoint, device = self.out / CHECKPOINT, self.device
        joint = train(data, self.recipe, checkpoint, find_device(device), self.on_step, self.start)
        # What follows is fitted to the weights as they will be stored.
        model = joint.as_model(data.languages)
        weights = {name: as_stored(name, weight) for name, weight in model.weights.items()}
        if device == CPU and not is_plain_bert(model.backbone_config):
            device = TORCH_CPU
            log.warning(
                "A %s encoder has no int8 path, so this model will need --device cuda or %s.",
                model.backbone_config["model_type"],
                TORCH_CPU,
            )
        return FrozenModel.of(model.changed(weights=weights), device, self.parser)

    def _folds(
        self, threads: Sequence[Thread], folds: int
    ) -> Iterator[tuple["Run", list[Thread], list[Thread]]]:
        threads = [replace(thread, split="train") for thread in threads if thread.split != "test"]
        fold_of = assign_folds(threads, folds)
        for fold in range(folds):

            def on_step(done: int, steps: int, loss: float, fold: int = fold) -> None:
                self.on_step(fold * steps + done, folds * steps, loss)

            yield (
                replace(self, out=self.out / f"fold-{fold + 1}", on_step=on_step),
                [thread for thread in threads if fold_of[thread.id] != fold],
                [thread for thread in threads if fold_of[thread.id] == fold],
            )


def require_tags(data: TrainingData) -> TrainingData:
    if not data.has_tags:
        raise RejoinderError("No label outside the dev split has tags. Add training labels.")
    return data


def require_positions(data: TrainingData) -> TrainingData:
    if not any(label.positions for label in data.labels):
        raise RejoinderError(
            "No training label has a stance and a known title. "
            "Give stance and premise columns, and the submissions' dump with --posts."
        )
    return data
