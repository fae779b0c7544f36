import json

import pytest
import torch

from rejoinder.errors import RejoinderError
from rejoinder_inference.architecture import Architecture
from rejoinder_inference.calibration import Calibration
from rejoinder_training.datasets.label_files import read_threads
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.evaluation.predictions import LabelledSet
from rejoinder_training.runs import Run
from rejoinder_training.trainer import train
from tests.tiny_model import tiny_recipe, write_tag_corpus

CPU = torch.device("cpu")


@pytest.fixture
def threads(tmp_path):
    return read_threads([write_tag_corpus(tmp_path / "trees.csv", trees=15)], {})


def quietly(*_):
    pass


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {
            "architecture": Architecture(
                context_size=2,
                pooling="cls",
                surface_features=False,
                speaker_turns=True,
                head_size=8,
            ),
            "next_message_weight": 0.03,
        },
        {"loss": "cross_entropy"},
    ],
    ids=["as shipped", "the paper's options", "cross-entropy"],
)
def test_a_tiny_ncodip_overfits_a_tiny_set(threads, tiny_backbone, tmp_path, changes):
    recipe = tiny_recipe(
        tiny_backbone, epochs=100, context_dropout=0, provocation_weight=0, **changes
    )
    tagger = Run(recipe, tmp_path / "model", "cpu", quietly).train_tagger(threads).annotator
    predictions = LabelledSet(tagger, threads).predict(Calibration())
    assert (predictions.given == predictions.gold).all()


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(
    threads, tiny_backbone, tmp_path, monkeypatch
):
    monkeypatch.setattr("rejoinder_training.trainer.CHECKPOINT_SECONDS", 0)
    recipe = tiny_recipe(tiny_backbone, epochs=2)
    unbroken = train(TrainingData(threads), recipe, tmp_path / "a.pt", CPU, quietly)

    def interrupt(done, *_):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(TrainingData(threads), recipe, tmp_path / "b.pt", CPU, interrupt)
    steps = []
    resumed = train(
        TrainingData(threads), recipe, tmp_path / "b.pt", CPU, lambda done, *_: steps.append(done)
    )
    assert steps[0] == 5
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)

    with pytest.raises(RejoinderError, match="other data or settings"):
        train(TrainingData(threads[1:]), recipe, tmp_path / "b.pt", CPU, quietly)


def test_folds_hold_out_whole_threads_and_each_once(threads, tiny_backbone, tmp_path, monkeypatch):
    seen, train_tagger = [], Run.train_tagger

    def noting(run, given):
        seen.append({thread.id for thread in given})
        return train_tagger(run, given)

    monkeypatch.setattr(Run, "train_tagger", noting)
    recipe = tiny_recipe(tiny_backbone, epochs=1)
    predictions = Run(recipe, tmp_path, "cpu", quietly).cross_validate_tagger(threads, 3)
    assert len(predictions) == 15 * 7
    for fold, trained_on in enumerate(seen):
        held_out = set(predictions.thread[fold * 35 : (fold + 1) * 35])
        assert held_out == {thread.id for thread in threads} - trained_on


def test_a_model_trained_by_the_command_can_be_evaluated_and_used(run, tiny_backbone, tmp_path):
    corpus = write_tag_corpus(tmp_path / "trees.csv")
    options = ["--preset", "paper", "--backbone", tiny_backbone, "--context-size", 4, "--epochs", 1]
    trained = run("train", "tagger", corpus, "--out", "model", "--loss", "cross_entropy", *options)
    assert trained.status == 0
    assert "Weighted F1" in trained.out

    report = json.loads(
        run("evaluate", "tagger", corpus, "--model", "model", "--cross-fit", "--json").out
    )
    (scores,) = report["corpora"].values()
    assert (scores["groups"]["all"]["comments"], scores["tags"]["Sarcasm"]["examples"]) == (42, 6)

    (tmp_path / "exchange.txt").write_text("The map.\nNo.")
    tagged = json.loads(run("tag", "exchange.txt", "--model", "model", "--json").out)
    assert tagged[1]["model_version"] == report["model_version"]
