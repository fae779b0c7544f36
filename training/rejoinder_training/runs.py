"""From labelled threads to a calibrated model in a folder, and the k-fold form of that."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from rejoinder.errors import RejoinderError
from rejoinder_inference.bundle import load_bundle, save_calibration, save_model
from rejoinder_inference.calibration import UNCALIBRATED, Calibration
from rejoinder_inference.local_tagger import LocalTagger
from rejoinder_training.calibrate import calibrate, fit_responsiveness
from rejoinder_training.corpus import Thread, assign_folds, split_off_dev
from rejoinder_training.predictions import Predictions, join, predict
from rejoinder_training.recipes import Recipe
from rejoinder_training.trainer import OnStep, train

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


def train_tagger(
    threads: Sequence[Thread], recipe: Recipe, out: Path, device: str, on_step: OnStep
) -> LocalTagger:
    training, dev = split_off_dev(threads)
    out.mkdir(parents=True, exist_ok=True)
    model, reader = train(training, recipe, out / CHECKPOINT, torch.device(device), on_step)
    # Calibrate the weights as they will be served: rounded, and read back from their files.
    save_model(out, model, reader, UNCALIBRATED)
    tagger = LocalTagger(load_bundle(out), device)
    calibration = calibrate(tagger, dev)
    rated = [t for t in training if any(label.rating is not None for label in t.labels.values())]
    if rated:
        weights = fit_responsiveness(predict(tagger, rated, calibration), calibration)
    else:
        log.warning("These labels hold no ratings, so responsiveness uses the shipped weights.")
        weights = load_bundle().calibration.responsiveness
    save_calibration(out, Calibration(calibration.tags, weights))
    return LocalTagger(load_bundle(out), device)


def cross_validate(
    threads: Sequence[Thread], recipe: Recipe, folds: int, out: Path, device: str, on_step: OnStep
) -> Predictions:
    """Each thread as tagged by a model that was neither trained nor calibrated on it."""
    threads = [replace(thread, is_dev=False) for thread in threads]
    fold_of = assign_folds(threads, folds)
    parts = []
    for fold in range(folds):

        def on_fold_step(done: int, steps: int, loss: float, fold: int = fold) -> None:
            on_step(fold * steps + done, folds * steps, loss)

        rest = [thread for thread in threads if fold_of[thread.id] != fold]
        tagger = train_tagger(rest, recipe, out / f"fold-{fold + 1}", device, on_fold_step)
        held_out = [thread for thread in threads if fold_of[thread.id] == fold]
        parts.append(predict(tagger, held_out, tagger.calibration))
    return join(parts)
