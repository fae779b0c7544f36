"""The N-CoDiP paper's ablations, each trained from the start. Run it again to resume.

The encoder has half the shipped one's layers and the run is one epoch, so that two cores can
afford five of them. Give the number of epochs and another backbone for more.
"""

import argparse
from pathlib import Path

from msgspec.structs import replace

from benchmarks.labels import macro_f1, threads_in
from rejoinder_cli.models.labelled import device_or_gpu
from rejoinder_inference.architecture import Architecture
from rejoinder_training.datasets.corpus import split_off_dev
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.evaluation.metrics import estimate
from rejoinder_training.fitting.tags import cross_fit
from rejoinder_training.recipes import Recipe
from rejoinder_training.runs import Run


def variants(whole):
    def shaped(**changes):
        return replace(whole, architecture=replace(whole.architecture, **changes))

    return {
        "whole": whole,
        "no context": shaped(context_size=0),
        "no label embeddings": shaped(label_embeddings=False),
        "cross-entropy": replace(whole, loss="cross_entropy"),
        "k = 4": shaped(context_size=4),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--backbone", default="sentence-transformers/paraphrase-MiniLM-L3-v2")
    parser.add_argument("--epochs", type=int, default=1)
    given = parser.parse_args()

    training, dev = split_off_dev([t.without_positions() for t in threads_in(given.data)])
    recipe = Recipe(
        backbone=given.backbone,
        revision=None,
        architecture=Architecture(max_tokens=128, interplay=False),
        epochs=given.epochs,
        encoder_rate=2e-4,
        head_rate=1e-3,
        batch_size=16,
        provocation_weight=0,
        task_weights={"responsiveness": 0, "forecaster": 0},
    )
    scores = {}
    for number, (name, variant) in enumerate(variants(recipe).items()):
        run = Run(variant, given.out / str(number), device_or_gpu(None), lambda *_: None)
        scores[name] = macro_f1(
            cross_fit(run.train(TrainingData(training, dev=dev)).annotator, dev)
        )
        for corpus, f1 in scores[name].items():
            change = estimate(f1 - scores["whole"][corpus])
            print(f"{name:20} {corpus:14} {estimate(f1)}  change {change}", flush=True)


if __name__ == "__main__":
    main()
