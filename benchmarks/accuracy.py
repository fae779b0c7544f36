"""A model's accuracy at every task: uv run -m benchmarks.accuracy DATA [MODEL]

It prints the record that the model cards quote. The shipped model's is evaluation.json beside it.
"""

import json
import sys
from pathlib import Path

import msgspec

from rejoinder_cli.models.labelled import frozen_model, labelled_threads, posts_in
from rejoinder_training.datasets.chains import for_fitting, read_chains
from rejoinder_training.datasets.corpus import with_tags
from rejoinder_training.datasets.treebanks.discovery import read_treebank
from rejoinder_training.evaluation import abuse, forecaster, parser, stance, tagger
from rejoinder_training.evaluation.predictions import LabelledSet
from rejoinder_training.evaluation.responsiveness import swap_parents
from rejoinder_training.fitting.tags import cross_fit

INVENTED = Path(__file__).parents[1] / "training" / "invented" / "exchanges.tsv"
LABELS = ("cdp", "labels", "forums/labels.tsv", "people/abuse.csv.gz", "people/agreement.csv.gz")
FORUMS, DEBATE = "forums/labels.tsv", "labels/cmv.tsv"
CHAINS = {"matched pairs": ("people/awry.csv.gz", "test"), "extremes": ("cmv/chains.tsv", "dev")}


def forecasts(annotator, chains, split):
    """Fits the baselines on the same corpus, whose shortcuts they are there to find."""
    fitted = for_fitting(chains)
    unseen = [chain for chain in chains if chain.split == split and chain not in fitted]
    return forecaster.report(annotator, fitted, unseen, [], None)


def record(data, frozen):
    """Uses a corpus's test split where it has one, and otherwise its dev split."""
    annotator = frozen.annotator
    posts = posts_in([data / name for name in ("cmv", "reddit-comments", "forums")])
    threads = labelled_threads([*(data / name for name in LABELS), INVENTED], posts, None)
    dev, test = ([t for t in threads if t.split == split] for split in ("dev", "test"))
    forums = [thread for thread in test if thread.corpus == FORUMS]
    on_test = LabelledSet(annotator, test).predict()
    return {
        "version": annotator.version,
        "tags": {
            "test": tagger.report(on_test[~on_test.is_invented]),
            "dev": tagger.report(cross_fit(annotator, with_tags(dev))),
        },
        "agreement": tagger.agreement(on_test),
        "abuse": abuse.report(on_test),
        "wrong parents": {
            kind: {"score": each.auc(each.scores), "relevance": each.auc(each.relevance_logits)}
            for kind, each in swap_parents(annotator, forums).items()
        },
        "stance": stance.report(
            stance.score(frozen, [*forums, *(t for t in dev if t.corpus == DEBATE)])
        ),
        "forecaster": {
            name: forecasts(annotator, read_chains([data / file], posts), split)
            for name, (file, split) in CHAINS.items()
        },
        "parser": parser.report(frozen, read_treebank([data / "gum-rst"]), "test"),
    }


if __name__ == "__main__":
    data, *model = map(Path, sys.argv[1:])
    found = record(data, frozen_model(model[0] if model else None, None))
    rounded = json.loads(msgspec.json.encode(found), parse_float=lambda text: round(float(text), 4))
    print(json.dumps(rounded, separators=(",", ":")))
