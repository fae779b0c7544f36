import json
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
import torch

from rejoinder.domain.stance import IRRELEVANT, Position
from rejoinder.domain.tagging import Turn
from rejoinder.domain.tags import TAG_NAMES
from rejoinder_cli.models.labelled import labelled_threads, posts_in
from rejoinder_inference.annotator import Annotator
from rejoinder_inference.folder.files import SHIPPED
from rejoinder_inference.models import Head
from rejoinder_training.datasets.corpus import Label, split_off_dev
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.datasets.treebanks.discovery import read_treebank
from rejoinder_training.datasets.treebanks.rs3 import read_rs3
from rejoinder_training.distillation import with_teacher_logits
from rejoinder_training.evaluation.stance import Answers, report
from rejoinder_training.joint_model import JointModel
from rejoinder_training.runs import Run
from rejoinder_training.trainer import train
from tests.tiny_model import one_device, save_tiny_backbone, tiny_recipe
from tests.tiny_treebank import (
    CLAIM,
    MARKDOWN,
    NO_CLAIM,
    POSITIONS,
    RS3,
    write_stance_labels,
    write_treebank,
)


@pytest.fixture(scope="module", autouse=True)
def _few_steps():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rejoinder_training.fitting.stance._STEPS", 30)
        patch.setattr("rejoinder_training.fitting.stance_stages._FEWEST_UNSEEN_TEXTS", 1)
        yield


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    return *write_stance_labels(folder), write_treebank(folder / "treebank")


@pytest.fixture(scope="module")
def training_data(data):
    labels, dump, treebank = data
    training, dev = split_off_dev(labelled_threads([labels], posts_in([dump]), None))
    return TrainingData(training, read_treebank([treebank])[1:], dev)


@pytest.fixture(scope="module")
def learnt(training_data, tiny_backbone, tmp_path_factory):
    """The folder of a model with every head."""
    weights = {"rst_lstm": 1, "rst_parser": 0.4}
    recipe = tiny_recipe(tiny_backbone, treebank_epochs=30, bare_share=0, task_weights=weights)
    folder = tmp_path_factory.mktemp("all")
    Run(recipe, folder, "cpu", lambda *_: None).train(training_data)
    return folder


def test_no_task_leaves_a_tensor_on_another_device(training_data, tiny_backbone):
    recipe = tiny_recipe(tiny_backbone, next_message_weight=0.1, treebank_epochs=30)
    joint = JointModel(training_data, recipe, torch.device("meta"))
    assert len(joint.tasks) == 6
    with one_device():
        assert joint(next(b for b in training_data.batches(recipe) if b.excerpts)).is_meta


def test_a_run_goes_on_from_a_model_and_refuses_one_of_another_shape(
    learnt, data, run, tiny_backbone
):
    labels, dump, treebank = data
    options = ["--posts", dump, "--treebank", treebank, "--backbone", tiny_backbone, "--epochs", 1]
    assert run("train", "all", labels, *options, "--start", learnt, "--out", "on").status == 0
    first, second = (Annotator.load(folder) for folder in (learnt, Path("on")))
    assert second.version != first.version
    assert second.tag([Turn(MARKDOWN)])[0].rhetoric.tree == read_rs3(RS3.encode()).tree
    refused = run("train", "all", labels, *options, "--start", SHIPPED, "--out", "other")
    assert "The encoder in --start has another shape" in refused.err


def test_a_pruned_model_is_served_and_trained_again_at_its_own_depth(data, run, tmp_path):
    labels, dump, treebank = data
    backbone = save_tiny_backbone(tmp_path / "backbone", layers=3)
    options = ["--posts", dump, "--treebank", treebank, "--backbone", backbone, "--epochs", 1]
    train_all = partial(run, "train", "all", labels, *options)
    assert train_all("--out", "whole").status == 0
    assert train_all("--start", "whole", "--layers", 2, "--out", "cut").status == 0
    assert train_all("--start", "cut", "--out", "on").status == 0
    assert "cannot be cut" in train_all("--start", "cut", "--layers", 2, "--out", "no").error
    for annotator in (Annotator.load(Path(name)) for name in ("cut", "on")):
        assert annotator.model.backbone_config["num_hidden_layers"] == 2
        assert annotator.tag([Turn(MARKDOWN)])[0].rhetoric


def test_a_pruned_encoder_learns_the_states_that_it_gave_whole(training_data, tmp_path):
    no_task = dict.fromkeys(Head.by_name, 0)
    recipe = tiny_recipe(save_tiny_backbone(tmp_path, layers=2), layers=1, task_weights=no_task)
    gaps = []
    checkpoint, cpu = tmp_path / "checkpoint.pt", torch.device("cpu")
    train(training_data, recipe, checkpoint, cpu, lambda done, steps, loss: gaps.append(loss))
    assert 0 < gaps[-1] < 0.7 * gaps[0]


def test_a_student_learns_tags_that_only_its_teacher_knows(
    learnt, training_data, tiny_backbone, tmp_path
):
    def without_labels(thread):
        return replace(thread, labels=dict.fromkeys(thread.labels, Label()))

    teacher, (first, *rest) = Annotator.load(learnt), training_data.threads
    one_label = replace(first, labels={1: Label(first.labels[1].tags)})
    data = TrainingData([one_label, *map(without_labels, rest)], dev=training_data.dev)
    recipe, cache = tiny_recipe(tiny_backbone), tmp_path / "logits"
    taught = with_teacher_logits(data, recipe, teacher, cache)
    teacher.score = None  # a second run must not ask again
    assert with_teacher_logits(data, recipe, teacher, cache) == taught
    student = Run(recipe, tmp_path, "cpu", lambda *_: None).train(taught).annotator
    turns = [Turn(CLAIM, tags=frozenset()), *(Turn(text, 0) for text in POSITIONS)]
    logits = student.score(student.read(turns)).tags.logits
    assert [TAG_NAMES[best] for best in logits.argmax(1)] == [tag for tag, *_ in POSITIONS.values()]


def test_one_tiny_encoder_learns_tags_trees_stances_and_abuse_together(learnt):
    tagger = Annotator.load(learnt)
    assert tagger.tag([Turn(MARKDOWN)])[0].rhetoric.tree == read_rs3(RS3.encode()).tree
    for text, (tag, *position) in POSITIONS.items():
        for title, expected in ((CLAIM, Position(*position)), (NO_CLAIM, IRRELEVANT)):
            opening = Turn(title, tags=frozenset(), is_submission=True)
            tagging = tagger.tag([opening, Turn(text, 0, title=title)])[1]
            assert (tagging.tags, tagging.rhetoric.position) == ({tag}, expected)
            assert tagging.abuse == ("attack" if tag == "Aggressive" else None)


def test_the_commands_score_and_print_what_it_learnt(learnt, data, run, tmp_path):
    labels, dump, treebank = data
    model = ["--model", learnt]
    parser = json.loads(run("evaluate", "parser", treebank, *model, "--json").out)["decodings"]
    assert parser["best tree"]["levels"]["document"]["full"]["value"] == 1
    assert parser["right-branching"]["levels"]["document"]["span"]["value"] == 0.75

    scored = run("evaluate", "stance", labels, "--posts", dump, *model, "--ablations", "--json")
    (corpus,) = json.loads(scored.out)["corpora"].values()
    assert len(corpus["variants"]) == 11
    assert corpus["variants"]["RST-LSTM, single pass"]["stance"]["macro_f1"]["value"] == 1

    (tmp_path / "text.md").write_text(MARKDOWN)
    assert run("parse", "text.md", *model).out.splitlines() == [
        "1–5: contrast (Contrastive)",
        "  N 1–3: elaboration (Coherence)",
        "    N 1–2: cause (Causal)",
        "      N 1: The map is wrong",
        "      S 2: because you are a fool.",
        "    S 3: No.",
        "  N 4–5: condition (Condition)",
        "    S 4: If you send the map,",
        "    N 5: you are right.",
    ]
    written = run("parse", "text.md", *model, "--format", "rs3").out
    assert read_rs3(written.encode()).tree == read_rs3(RS3.encode()).tree
    printed = json.loads(run("parse", "text.md", *model, "--json", "--claim", CLAIM).out)
    assert [printed["text"][u["start"] : u["end"]] for u in printed["units"]][2] == "No."
    assert printed["stance"] is not None


def test_the_papers_experiment_runs_from_the_commands(data, run, tiny_backbone, tmp_path):
    options = ["--backbone", tiny_backbone, "--epochs", 1]
    assert "Segmentation" in run("train", "parser", data[2], "--out", "parser", *options).out
    assert "has no tagger" in run("tag", data[0], "--model", "parser").error

    topics = ("masks", "quarantine", "vaccines")
    header = ["text", *(f"{t}_{kind}" for t in topics for kind in ("stance", "argument"))]
    rows = [[text, *[str(n % 4 - 1)] * 6] for n, text in enumerate([*POSITIONS] * 3)]
    (tmp_path / "ruarg.tsv").write_text("\r\n".join(map("\t".join, [header, *rows])))
    trained = run(
        *("train", "stance", "ruarg.tsv", "--parser", "parser", "--out", "stance"),
        *("--folds", 2, "--json", *options),
    )
    (corpus,) = json.loads(trained.out)["corpora"].values()
    assert (corpus["labels"], len(corpus["variants"]["base"]["stance"]["by_topic"])) == (36, 3)
    assert "the same, structure only" in corpus["variants"]


def test_macro_f1_leaves_out_irrelevant_and_averages_over_topics():
    from types import SimpleNamespace as Stub

    def labelled(letters):
        names = {"f": "for", "a": "against", "o": "other", "i": "irrelevant"}
        return [Position(names[letter], names[letter]) for letter in letters]

    reading = Stub(tree=Stub(size=2))
    cases = [
        Stub(corpus="c", source="", thread=str(n), topic="xy"[n // 5], reading=reading, gold=gold)
        for n, gold in enumerate(labelled("ffaoi" + "faoii"))
    ]
    answers = Answers(cases, {"first": labelled("ffaoifaoii"), "second": labelled("faaiofaoii")})
    second = report(answers)["c"].variants["second"].stance
    # On x: for 2/3, against 2/3, other 0. On y: all right.
    assert second.macro_f1.value == pytest.approx((4 / 9 + 1) / 2)
    assert second.gain.value == pytest.approx((4 / 9 + 1) / 2 - 1)


def test_the_contributors_guides_new_head_is_trained_saved_and_run(tiny_backbone, tmp_path):
    guide = (Path(__file__).parents[2] / "docs" / "contributing.md").read_text()
    exec(re.search(r"## Adding a head.*?```python\n(.*?)```", guide, re.S)[1], scope := {})
    labels, dump = write_stance_labels(tmp_path)
    header, *rows = labels.read_text().splitlines()
    marked = [f"{row},{int('Positive' in row)}" for row in rows]
    labels.write_text("\n".join([f"{header},target_spam", *marked]))
    threads = labelled_threads([labels], posts_in([dump]), None)
    Run(tiny_recipe(tiny_backbone, epochs=8), tmp_path, "cpu", lambda *_: None).train_tagger(
        threads
    )

    annotator = Annotator.load(tmp_path)
    vectors = annotator.read([Turn(text) for text in POSITIONS]).vectors
    (logits,) = annotator.runtime.run(f"{scope['Spam'].name}.forward", vectors)
    assert (logits[:, 0] > 0).tolist() == [tag == "Positive" for tag, *_ in POSITIONS.values()]
