"""Our speed beside the alternatives: uv run benchmarks/speed.py FOLDER... [--other CHECKOUT]

Each round takes other threads, and times both sides of a comparison on them, with every core and
no warm cache. Loading a model is not timed. Another checkout needs its own .venv.
"""

import argparse
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import rejoinder
from benchmarks.peer import BATCH, InInt8, InTransformers
from benchmarks.timing import as_dump, records_in, replay_seconds, sample, seconds, spread, turns_of
from rejoinder.domain.text import normalise
from rejoinder_inference.annotator import Annotator
from rejoinder_inference.steps.passages import Packed

ROUNDS = 3
# The slow peer reads only part of a round, spread evenly over its lengths.
CHARACTERS, CHARACTERS_IN_FP32, CHARACTERS_IN_INT8 = 400_000, 40_000, 120_000
# Every release since 0.3.0 has this function.
OTHER_REPLAY = """
import pathlib, sys
from benchmarks.timing import with_every_model
print(with_every_model(pathlib.Path(sys.argv[1])))
"""


def replay(loaded, records):
    with as_dump(records) as dump:
        return replay_seconds(dump, Annotator(loaded.model, loaded.runtime))


def annotate(loaded, records):
    comments, submissions = ([r for r in records if key in r] for key in ("body", "title"))
    frame, titles = pd.DataFrame(comments), pd.DataFrame(submissions)
    model = Annotator(loaded.model, loaded.runtime)
    return seconds(
        partial(rejoinder.annotate, submissions=titles, model=model, progress=False), frame
    )


def replay_in(checkout, records):
    with as_dump(records) as dump:
        command = [checkout.absolute() / ".venv/bin/python", "-B", "-c", OTHER_REPLAY, dump]
        return float(subprocess.check_output(command, cwd=checkout))


def peer_seconds(peer, characters, records):
    """On the text as we read it, without addresses and long quotes, which is in its favour."""
    texts = [normalise(turn.text).text for turn in turns_of(records) if turn.tags is None]
    by_length = sorted(texts, key=peer.count_tokens)
    # Whole batches of a full run, since a thinner sample would need more padding.
    batches = [by_length[start : start + BATCH] for start in range(0, len(texts), BATCH)]
    step = max(round(sum(map(len, texts)) / characters), 1)
    some = [text for batch in batches[step // 2 :: step] for text in batch]
    share = sum(map(peer.count_tokens, some)) / sum(map(peer.count_tokens, texts))
    return seconds(peer, some) / share


def encoder_inputs(loaded, records):
    """Gives the tokens of all of each comment, and of each submission as context."""
    reader = loaded.encoder.reader
    distinct = {(normalise(turn.text), turn.is_submission) for turn in turns_of(records)}
    passages = [
        reader.read((said,)) if is_submission else reader.read_whole(said).passage
        for said, is_submission in distinct
    ]
    return Packed(passages).inputs


def encoder_alone(loaded, records):
    inputs = encoder_inputs(loaded, records)
    return seconds(lambda: loaded.runtime.encode(inputs, with_states=True)())


def int8_operations(loaded, records):
    """Counts a multiplication and an addition for each weight of the layers, and each token."""
    weights = loaded.model.weights_under("encoder.backbone.encoder.").values()
    return 2 * sum(w.size for w in weights if w.ndim == 2) * len(encoder_inputs(loaded, records)[0])


def main(folders, other):
    loaded = Annotator.load()
    sides = {
        "replay": partial(replay, loaded),
        "annotate": partial(annotate, loaded),
        "our encoder alone": partial(encoder_alone, loaded),
        "toxic-bert in transformers": partial(peer_seconds, InTransformers(), CHARACTERS_IN_FP32),
        "toxic-bert in int8": partial(peer_seconds, InInt8(), CHARACTERS_IN_INT8),
    }
    for folder in folders:
        records = records_in(folder)
        for side in sides.values():  # a first pass prepares the kernels
            side(sample(records, 10, seed=ROUNDS)[:20])
        size = CHARACTERS * len(records) // sum(len(record.get("body", "")) for record in records)
        rounds = [sample(records, size, seed) for seed in range(ROUNDS)]
        timed = sides | ({"the other replay": partial(replay_in, other)} if other else {})
        times = pd.DataFrame({name: side(some) for name, side in timed.items()} for some in rounds)
        comments = np.array([sum(turn.tags is None for turn in turns_of(some)) for some in rounds])
        print(f"{folder.name}, {spread(comments, ',.0f')} comments")
        print(f"  {'':28}{'comments a second':26}{'replay, in times that':24}annotate")
        for name, own in times.items():
            ratios = (spread([*(own / times[ours])], ".2f") for ours in ("replay", "annotate"))
            print(f"  {name:28}{spread([*(comments / own)], '.1f'):26}{'    '.join(ratios)}")
        operations = [int8_operations(loaded, some) for some in rounds] / times["our encoder alone"]
        print(f"  The encoder does {spread([*operations / 1e9], '.0f')} int8 GOPS.", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folders", type=Path, nargs="+", help="of .ndjson or .zst files")
    parser.add_argument("--other", type=Path, help="a checkout of another release")
    asked = parser.parse_args()
    main(asked.folders, asked.other)
