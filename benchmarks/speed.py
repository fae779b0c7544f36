"""Our speed beside the alternatives: uv run benchmarks/speed.py FOLDER_OF_NDJSON...

Each round takes other threads, and times both sides of a comparison on them, with every core and
no warm cache. The baselines are in fp32, batched, sorted by length and cut at the same 256 tokens.
Loading a model is not timed.
"""

import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

import torch
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.timing import as_dump, records_in, replay_seconds, sample, seconds, spread, turns_of
from rejoinder.domain.text import normalise
from rejoinder_inference.annotator import Annotator
from rejoinder_inference.steps.passages import Packed

ROUNDS, MAX_TOKENS, BATCH = 3, 256, 8


class Baseline:
    def __init__(self, kind, name):
        self.model = kind.from_pretrained(name).eval()
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self(["A first pass prepares the kernels."] * BATCH)

    @torch.inference_mode()
    def __call__(self, texts):
        rows = self.tokenizer(texts, truncation=True, max_length=MAX_TOKENS)["input_ids"]
        by_length = iter(sorted(rows, key=len))
        while batch := list(islice(by_length, BATCH)):
            self.model(**self.tokenizer.pad({"input_ids": batch}, return_tensors="pt"))


def main(folders):
    loaded = Annotator.load()
    model, runtime, reader = loaded.model, loaded.runtime, loaded.encoder.reader
    roberta = Baseline(AutoModel, "FacebookAI/roberta-base")
    toxic_bert = Baseline(AutoModelForSequenceClassification, "unitary/toxic-bert")

    def ours_tagging(records):
        fresh, turns = Annotator(model, runtime), turns_of(records)
        return seconds(lambda: fresh.score(fresh.read(turns)))

    def ours_replaying(records):
        with as_dump(records) as dump:
            return replay_seconds(dump, Annotator(model, runtime))

    def replaying_tags_alone(records):
        shapes = {name: model.shapes[name] for name in ("encoder", "ncodip", "forecaster")}
        tagger = Annotator(replace(model, shapes=shapes), runtime)
        with as_dump(records) as dump:
            return replay_seconds(dump, tagger)

    def the_papers_form(records):
        """Its two encodings of each reply. Its heads would add a little."""
        turns = turns_of(records)
        replies = [turn for turn in turns if turn.tags is None]
        contexts = [turns[turn.parent] for turn in replies if turn.parent is not None]
        return seconds(roberta, [normalise(turn.text).text for turn in (*replies, *contexts)])

    def one_toxicity_score(records):
        """On the text as we read it, without addresses and long quotes, which is in its favour."""
        comments = (turn for turn in turns_of(records) if turn.tags is None)
        return seconds(toxic_bert, [normalise(turn.text).text for turn in comments])

    def our_encoder_alone(records):
        """On tokens that are ready: all of each comment, and each submission as context."""
        passages = [
            reader.read((said,)) if is_submission else reader.read_whole(said).passage
            for said, is_submission in {
                (normalise(turn.text), turn.is_submission) for turn in turns_of(records)
            }
        ]
        inputs = Packed(passages).inputs
        return seconds(lambda: runtime.encode(inputs, with_states=True)())

    # The baselines are so slow that the samples are sized by characters, not by comments.
    comparisons = (
        (ours_tagging, the_papers_form, 30_000),
        (ours_replaying, one_toxicity_score, 80_000),
        (ours_replaying, our_encoder_alone, 500_000),
        (ours_replaying, replaying_tags_alone, 200_000),
    )
    for folder in folders:
        records = records_in(folder)
        ours_replaying(sample(records, 50, seed=ROUNDS))
        mean_length = sum(len(record.get("body", "")) for record in records) / len(records)
        for ours, theirs, characters in comparisons:
            rounds = []
            for seed in range(ROUNDS):
                some = sample(records, round(characters / mean_length), seed)
                comments = sum(turn.tags is None for turn in turns_of(some))
                rounds.append((comments, comments / ours(some), comments / theirs(some)))
            sizes, our_rates, their_rates = zip(*rounds, strict=True)
            print(f"{folder.name}, {spread(sizes, ',.0f')} comments, and how many a second")
            print(f"  {ours.__name__:22}{spread(our_rates, '.1f')}")
            print(f"  {theirs.__name__:22}{spread(their_rates, '.1f')}")
            print(f"  {'ratio':22}{spread([a / b for _, a, b in rounds], '.2f')}", flush=True)


if __name__ == "__main__":
    main(map(Path, sys.argv[1:]))
