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

from benchmarks.timing import as_dump, records_in, replay_seconds, sample, seconds, spread
from rejoinder.domain.tagging import Turn
from rejoinder.domain.text import normalise
from rejoinder_inference.bundle import load_bundle
from rejoinder_inference.local_tagger import LocalTagger
from rejoinder_inference.models import Models, Parts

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


def turns_of(records):
    turns, places = [], {}
    for record in records:
        if record.get("body") in ("[deleted]", "[removed]"):
            continue
        if "body" in record:
            places[f"t1_{record['id']}"] = len(turns)
            turns.append(Turn(record["body"], places.get(record["parent_id"])))
        else:
            places[f"t3_{record['id']}"] = len(turns)
            text = f"{record['title']}\n\n{record.get('selftext') or ''}"
            turns.append(Turn(text, tags=frozenset(), is_submission=True))
    return turns


def main(folders):
    bundle = load_bundle()
    roberta = Baseline(AutoModel, "FacebookAI/roberta-base")
    toxic_bert = Baseline(AutoModelForSequenceClassification, "unitary/toxic-bert")

    def ours_tagging(records):
        return seconds(LocalTagger(bundle).run, turns_of(records), bundle.calibration)

    def ours_replaying(records):
        with as_dump(records) as dump:
            return replay_seconds(dump, LocalTagger(bundle))

    def replaying_tags_alone(records):
        parts = Parts(architecture=bundle.model.parts.architecture)
        tagger = LocalTagger(replace(bundle, model=Models(parts, bundle.model.layers)))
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
            bundle.reader.read((said,)) if is_submission else bundle.reader.read_whole(said).passage
            for said, is_submission in {
                (normalise(turn.text), turn.is_submission) for turn in turns_of(records)
            }
        ]
        windows = [window for passage in passages for window in passage.windows]
        return seconds(lambda: [wait() for wait in bundle.encoder.backbone.start(windows)])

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
