"""Distillation: a teacher's logits, beside the labels and on unlabelled comments."""

from collections.abc import Sequence
from dataclasses import replace

from rejoinder_inference.annotator import Annotator
from rejoinder_training.datasets.corpus import Thread, joined

_THREADS_A_BATCH = 500


def with_teacher_logits(threads: Sequence[Thread], teacher: Annotator) -> list[Thread]:
    """Gives the threads with the teacher's logits for tags and abuse on every label."""
    found = []
    for start in range(0, len(threads), _THREADS_A_BATCH):
        batch = threads[start : start + _THREADS_A_BATCH]
        turns, firsts = joined(thread.turns for thread in batch)
        scores = teacher.score(teacher.read(turns))
        heads = {"ncodip": scores.tags, **({"abuse": scores.abuse} if scores.abuse else {})}
        logits = {name: head.logits.astype(float).round(2).tolist() for name, head in heads.items()}
        rows = {place: row for row, place in enumerate(scores.replies.places)}
        for thread, first in zip(batch, firsts, strict=True):
            labels = {
                place: replace(
                    label, teacher_logits={n: tuple(logits[n][rows[first + place]]) for n in logits}
                )
                for place, label in thread.labels.items()
            }
            found.append(replace(thread, labels=labels))
    return found
