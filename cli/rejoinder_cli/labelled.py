"""What `train` and `evaluate` share: reading labelled threads, and printing a report."""

from pathlib import Path

from rejoinder.pseudonyms import Pseudonyms
from rejoinder.records import Post, merge
from rejoinder_cli.terminal import print_json, print_table, results
from rejoinder_stream.sources.discovery import find_sources
from rejoinder_training.corpus import Thread
from rejoinder_training.evaluation import MIN_EXAMPLES, CorpusReport, report
from rejoinder_training.label_files import read_threads
from rejoinder_training.predictions import Predictions


def labelled_threads(labels: list[Path], dumps: list[Path] | None) -> list[Thread]:
    posts: dict[str, Post] = {}
    # These pseudonyms only tell speakers apart, and are never kept.
    for source in find_sources(dumps or [], Pseudonyms("training")):
        for entry in source.read():
            if isinstance(post := entry.record, Post):
                posts[post.name] = merge(posts.get(post.name, post), post)
    return read_threads(labels, posts)


def print_report(predictions: Predictions, version: str | None, method: str, as_json: bool) -> None:
    corpora = report(predictions)
    if as_json:
        print_json({"model_version": version, "method": method, "corpora": corpora})
        return
    results.print(f"Model {version}." if version else "Cross-validation.", method, soft_wrap=True)
    results.print(
        f"Means are over tags with at least {MIN_EXAMPLES} examples. "
        "Brackets hold 95% intervals from resampling threads.",
        soft_wrap=True,
    )
    for name, corpus in corpora.items():
        _print_corpus(name, corpus)


def _print_corpus(name: str, corpus: CorpusReport) -> None:
    results.print(f"\n{name}: {corpus.threads:,} threads", style="bold")
    results.print(
        f"Hostile tone: given to {corpus.hostile_given:.1%}, "
        f"labelled on {corpus.hostile_labelled:.1%}\n"
    )
    print_table(
        ("", "Comments", "Tags", "Macro F1", "Weighted F1"),
        ((n, g.comments, g.tags, g.macro_f1, g.weighted_f1) for n, g in corpus.groups.items()),
    )
    results.print()
    print_table(
        ("Tag", "Examples", "Given", "Precision", "Recall", "F1"),
        ((n, t.examples, t.given, t.precision, t.recall, t.f1) for n, t in corpus.tags.items()),
    )
    if corpus.responsiveness:
        results.print()
        print_table(
            ("Spearman with rating", "Comments", "Responsiveness", "Word count", "Gain"),
            (
                (n, r.comments, r.score, r.word_count, r.gain)
                for n, r in corpus.responsiveness.items()
            ),
        )
