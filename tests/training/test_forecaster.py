import json
from pathlib import Path

import numpy as np

from rejoinder_inference.folder.files import load_model
from rejoinder_training.evaluation.metrics import auc
from tests.invented import dump_comment, dump_discussions, write_dump

ENDINGS = {"attack": "You clearly cannot read, you clown.", "delta": "That is fair, and thank you."}


def write_chains(last_post):
    records, lines = [], ["split\toutcome\tpost_ids"]
    for n in range(24):
        outcome = list(ENDINGS)[n % 2]
        texts = ["Cars should go.", "Shops need them.", ENDINGS[outcome], last_post]
        ids = [f"c{n}x{m}" for m in range(4 if outcome == "attack" else 3)]
        records += [
            dump_comment(i, p, f"t{n}", body=t)
            for i, p, t in zip(ids, [None, *ids], texts, strict=False)
        ]
        lines.append(f"{'dev' if n < 8 else 'train'}\t{outcome}\t{' '.join(ids)}")
    Path("chains.tsv").write_text("\n".join(lines))
    write_dump(Path("chains.ndjson"), records)


def test_it_learns_from_earlier_posts_only_and_keeps_to_its_budget(run):
    write_chains("The attack.")
    write_dump(Path("everyday.ndjson"), dump_discussions(40, threads=4))
    data = ["chains.tsv", "--posts", "chains.ndjson", "--everyday", "everyday.ndjson"]
    assert run("train", "forecaster", *data, "--out", "model").status == 0
    assert load_model(Path("model")).version != load_model().version

    report = json.loads(run("evaluate", "forecaster", *data, "--model", "model", "--json").out)
    scores = {name: each["value"] for name, each in report["report"]["auc"].items()}
    assert [
        scores[name] for name in ("risk of the last post", "risk of the one before", "depth")
    ] == [
        1,
        0.5,
        0.5,
    ]
    assert report["report"]["alerts_per_thousand"]["value"] <= 50

    write_chains("Something else altogether.")
    assert (
        json.loads(run("evaluate", "forecaster", *data, "--model", "model", "--json").out) == report
    )
    assert "--posts" in run("evaluate", "forecaster", "chains.tsv").error
    Path("chains.tsv").write_text(Path("chains.tsv").read_text().replace("attack", "Attacks", 1))
    assert "line 2: outcome is 'Attacks'" in run("evaluate", "forecaster", *data).error


def test_auc_counts_a_tie_as_half():
    scores, is_positive = np.array([3, 2, 2, 1]), np.array([True, True, False, False])
    assert list(auc(scores, is_positive, np.array([[1, 1, 1, 1], [0, 1, 1, 0]]))) == [3.5 / 4, 0.5]
