import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rejoinder
from rejoinder_inference.folder.files import load_model
from tests.invented import dump_comment, dump_submission, write_dump

THINGS = ["bridge", "library", "market", "school", "park", "station", "pool", "road", "hall", "bus"]
# In this invented community, a question cites a source. No model could know that.
FORMS = {
    "Sources": ["Why is the {} shut?", "When does the {} open?", "Who pays for the {}?"],
    "": ["The {} is fine.", "I walked past the {} today.", "We like the {} a lot."],
}


@pytest.fixture
def labelled():
    records, rows = [], ["comment_id,tags,split"]
    for thing in THINGS:
        records.append(dump_submission(thing, title=f"The new {thing}"))
        for (tags, forms), n, adjective in product(FORMS.items(), range(3), ("old", "new")):
            name = f"{thing}{len(records)}"
            records.append(
                dump_comment(name, None, thing, body=forms[n].format(f"{adjective} {thing}"))
            )
            rows.append(f"{name},{tags},{'test' if thing in THINGS[-2:] else 'train'}")
    Path("labels.csv").write_text("\n".join(rows))
    return "labels.csv", "--posts", str(write_dump(Path("dump.ndjson"), records))


def without_torch(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "rejoinder_cli", *arguments, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "torch" not in {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    return json.loads(done.stdout)


def test_a_communitys_own_habit_is_learned_without_torch_and_nothing_else_changes(labelled, run):
    report = without_torch("adapt", *labelled)["report"]
    assert (report["comments"], report["tags"]["Sources"]["is_changed"]) == (96, True)
    assert report["gain"]["low"] > 0.3

    options = "--split", "test", "--model", "adapted", "--device", "cpu"
    scored = without_torch("evaluate", "tagger", *labelled, *options)
    (corpus,) = scored["corpora"].values()
    assert corpus["tags"]["Sources"]["f1"]["value"] > 0.7
    shipped, adapted = load_model(), load_model(Path("adapted"))
    changed = {n: ~np.isclose(w, adapted.weights[n]).all(-1) for n, w in shipped.weights.items()}
    assert {name for name, rows in changed.items() if rows.any()} == {
        "ncodip.heads.second",
        "ncodip.heads.bias",
    }
    assert changed["ncodip.heads.second"].sum() == 1
    assert adapted.version != shipped.version
    texts = pd.DataFrame({"text": ["The old park is fine.", "The old bus is fine."]})
    assert list(rejoinder.annotate(texts, model="adapted")["model_learned_from"]) == [True, False]
    Path("again.csv").write_text(Path("labels.csv").read_text().replace(",train", ",dev"))
    scored = run("evaluate", "tagger", "again.csv", *labelled[1:], "--model", "adapted")
    assert "adapted on all these comments" in scored.error
    assert "exists" in run("adapt", *labelled).error


def test_too_few_labels_are_refused_and_labels_that_teach_nothing_write_nothing(labelled, run):
    lines = Path("labels.csv").read_text().replace("Sources", "").splitlines()
    Path("labels.csv").write_text("\n".join(lines[:20]))
    assert "Label about 200" in run("adapt", *labelled).error
    Path("labels.csv").write_text("\n".join(lines[:61]))
    assert "no model was written" in run("adapt", *labelled).err
    assert not Path("adapted").exists()
