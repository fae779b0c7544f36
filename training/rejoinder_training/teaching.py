"""Distillation: a teacher's logits, beside the labels."""

from collections.abc import Iterable
from dataclasses import replace

from rejoinder_inference.local_tagger import LocalTagger
from rejoinder_training.corpus import Thread


def taught(threads: Iterable[Thread], teacher: LocalTagger) -> list[Thread]:
    found = []
    for thread in threads:
        answers = teacher.run(thread.turns, teacher.calibration)
        labels = {
            place: replace(label, taught=tuple(answers[place][1].round(3).tolist()))
            for place, label in thread.labels.items()
        }
        found.append(replace(thread, labels=labels))
    return found
