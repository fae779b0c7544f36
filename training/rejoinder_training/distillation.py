"""Distillation: a teacher's logits, beside the labels and on unlabelled comments."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from rejoinder_inference.annotator import Annotator
from rejoinder_training.datasets.corpus import Thread, joined, labelled_places
from rejoinder_training.datasets.training_data import TrainingData
from rejoinder_training.recipes import Recipe

_THREADS_A_PART = 500

_Logits = list[dict[str, tuple[float, ...]]]  # for each label, by network


def with_teacher_logits(
    data: TrainingData, recipe: Recipe, teacher: Annotator, cache: Path
) -> TrainingData:
    """Adds the teacher's logits for tags and abuse to the labels that the run will draw.

    They are kept in `cache`, part by part, so that a stopped run does not ask for them again.
    """
    drawn = {id(example.thread) for batch in data.batches(recipe) for example in batch.examples}
    threads = list(data.threads)
    # Invented exchanges are there to correct what the real labels, and so the teacher, get wrong.
    asked = [n for n, t in enumerate(threads) if id(t) in drawn and not t.is_invented]
    for start in range(0, len(asked), _THREADS_A_PART):
        part = asked[start : start + _THREADS_A_PART]
        logits = iter(_remembered([threads[n] for n in part], teacher, cache))
        for n in part:
            own = threads[n].labels.items()
            labels = {place: replace(label, teacher_logits=next(logits)) for place, label in own}
            threads[n] = replace(threads[n], labels=labels)
    return replace(data, threads=threads)


def _remembered(threads: Sequence[Thread], teacher: Annotator, cache: Path) -> _Logits:
    asked = [([(turn.text, turn.parent) for turn in t.turns], [*t.labels]) for t in threads]
    key = hashlib.sha256(msgspec.json.encode([teacher.version, asked])).hexdigest()
    if not (file := cache / f"{key}.json").exists():
        cache.mkdir(parents=True, exist_ok=True)
        (partial := cache / "partial").write_bytes(msgspec.json.encode(_logits(threads, teacher)))
        partial.replace(file)
    return msgspec.json.decode(file.read_bytes(), type=_Logits)


def _logits(threads: Sequence[Thread], teacher: Annotator) -> _Logits:
    turns, _ = joined(thread.turns for thread in threads)
    scores = teacher.score(teacher.read(turns))
    heads = {"ncodip": scores.tags, **({"abuse": scores.abuse} if scores.abuse else {})}
    logits = {name: head.logits.astype(float).round(2).tolist() for name, head in heads.items()}
    rows = scores.replies.rows_of(labelled_places(threads))
    return [{name: tuple(each[row]) for name, each in logits.items()} for row in rows]
