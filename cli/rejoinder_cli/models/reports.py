"""Prints how well a model does."""

from collections.abc import Mapping

from rejoinder.domain.stance import ON_TOPIC
from rejoinder_cli.terminal import print_json, print_table, results
from rejoinder_training.evaluation import abuse, stance
from rejoinder_training.evaluation.forecaster import ForecastReport
from rejoinder_training.evaluation.metrics import Estimate
from rejoinder_training.evaluation.parseval import MEASURES, ParsevalReport
from rejoinder_training.evaluation.predictions import Predictions
from rejoinder_training.evaluation.tagger import (
    MIN_EXAMPLES,
    CorpusReport,
    TagReport,
    agreement,
    report,
)


def print_tagger(
    predictions: Predictions,
    version: str | None,
    method: str,
    as_json: bool,
    wrong_parents: Mapping[str, Mapping[str, Estimate | None]] | None = None,
) -> None:
    corpora, sides, flags = report(predictions), agreement(predictions), abuse.report(predictions)
    wrong_parents = {name: aucs for name, aucs in (wrong_parents or {}).items() if aucs}
    if as_json:
        parts = {"agreement": sides, "abuse": flags, "wrong_parents": wrong_parents}
        print_json({"model_version": version, "method": method, "corpora": corpora, **parts})
        return
    results.print(f"Model {version}." if version else "Cross-validation.", method, soft_wrap=True)
    results.print(
        f"Means are over tags with at least {MIN_EXAMPLES} examples. "
        "Brackets hold 95% intervals from resampling threads.",
        soft_wrap=True,
    )
    for name, corpus in corpora.items():
        _print_corpus(name, corpus)
    for name, aucs in wrong_parents.items():
        results.print(f"\n{name}: responsiveness under the true parent", style="bold")
        print_table(("Against a parent from", "AUC"), aucs.items())
    for name, reports in sides.items():
        results.print(f"\n{name}: agreement with the parent", style="bold")
        _print_tags("Side", reports)
    for name, found in flags.items():
        results.print(f"\n{name}: abuse in {found.comments:,} comments", style="bold")
        _print_tags("Flag", found.kinds)
        results.print()
        print_table(
            ("Source", "Comments", "Abusive", "Found", "False alarms"),
            (
                (source or "all", s.comments, s.abusive, s.found, s.false_alarms)
                for source, s in found.sources.items()
            ),
        )


def _print_tags(kind: str, tags: Mapping[str, TagReport]) -> None:
    print_table(
        (kind, "Examples", "Given", "Precision", "Recall", "F1"),
        ((n, t.examples, t.given, t.precision, t.recall, t.f1) for n, t in tags.items()),
    )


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
    _print_tags("Tag", corpus.tags)
    if corpus.responsiveness:
        results.print()
        print_table(
            ("Spearman with rating", "Comments", "Responsiveness", "Word count", "Gain"),
            (
                (n, r.comments, r.score, r.word_count, r.gain)
                for n, r in corpus.responsiveness.items()
            ),
        )


def print_parser(
    decodings: Mapping[str, ParsevalReport], version: str, split: str, as_json: bool
) -> None:
    if as_json:
        print_json({"model_version": version, "split": split, "decodings": decodings})
        return
    first = next(iter(decodings.values()))
    results.print(
        f"Model {version}, on the {split} split, end to end. Micro F1 by standard Parseval. "
        "Brackets hold 95% intervals from resampling documents.\n"
        f"Segmentation: {first.segments}. Without the paragraphs' own starts: "
        f"{first.segments_inside_paragraphs}.\n",
        soft_wrap=True,
    )
    print_table(
        ("Level", "Decoding", *(name.replace("_", " ").capitalize() for name in MEASURES)),
        (
            (level, name, *scores.levels[level].values())
            for level in first.levels
            for name, scores in decodings.items()
        ),
    )


def print_stance(answers: stance.Answers, version: str | None, as_json: bool) -> None:
    corpora = stance.report(answers)
    if as_json:
        print_json({"model_version": version, "corpora": corpora})
        return
    results.print(
        f"Model {version}." if version else "Cross-validation.",
        f"Macro F1 over {', '.join(ON_TOPIC)}, and its gain over the first row. "
        "Brackets hold 95% intervals from resampling threads.",
        soft_wrap=True,
    )
    for name, corpus in corpora.items():
        results.print(f"\n{name}: {corpus.labels:,} labels", style="bold")
        results.print(f"Labelled irrelevant: {corpus.irrelevant_labelled:.1%}\n")
        print_table(
            ("", "Stance", "Gain", "Premise", "Gain", "Given irrelevant"),
            (
                (
                    n,
                    v.stance.macro_f1,
                    v.stance.gain,
                    v.premise.macro_f1,
                    v.premise.gain,
                    f"{v.irrelevant_given:.1%}",
                )
                for n, v in corpus.variants.items()
            ),
        )


def print_forecaster(found: ForecastReport, version: str, as_json: bool) -> None:
    if as_json:
        print_json({"model_version": version, "report": found})
        return
    results.print(
        f"Model {version}, on {found.chains:,} chains. "
        "Brackets hold 95% intervals from resampling threads.\n",
        soft_wrap=True,
    )
    print_table(("Forecast", "AUC"), found.auc.items())
    results.print(
        f"\nAt the threshold of {found.threshold}, the share with an alert in time: "
        f"{found.attacks_alerted} of attacks, {found.others_alerted} of the others.",
        soft_wrap=True,
    )
    if found.everyday_comments:
        rate = f"{found.alerts_per_thousand}, on {found.everyday_comments:,}"
        results.print(f"Alerts per 1,000 everyday comments: {rate}.", soft_wrap=True)
