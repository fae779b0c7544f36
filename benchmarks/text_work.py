"""What one core does when the networks cost nothing: uv run benchmarks/text_work.py FOLDER...

This is the ceiling of each of Triton's `tagger` instances, however fast the GPU. The networks'
outputs are recorded in a first pass, and handed back in the timed ones.
"""

import sys
import time
from pathlib import Path

from benchmarks.timing import records_in, sample, spread, turns_of
from rejoinder_inference.annotator import Annotator


class Playback:
    def __init__(self, runtime):
        self.runtime, self.outputs, self.place = runtime, [], 0

    def encode(self, inputs, with_states):
        outputs = self.next(lambda: self.runtime.encode(inputs, with_states)())
        return lambda: outputs

    def run(self, call, *inputs):
        return self.next(lambda: self.runtime.run(call, *inputs))

    def next(self, compute):
        if self.place == len(self.outputs):
            self.outputs.append(compute())
        self.place += 1
        return self.outputs[self.place - 1]


def main(folders):
    loaded = Annotator.load()
    for folder in folders:
        records = records_in(folder)
        batches = [turns_of(sample(records, 256, seed)) for seed in range(4)]
        playback, rates = Playback(loaded.runtime), []
        for _ in range(6):
            playback.place = 0
            annotator, start = Annotator(loaded.model, playback), time.process_time()
            comments = sum(len(annotator.tag(turns)) for turns in batches)
            rates.append(comments / (time.process_time() - start))
        print(f"{folder.name}: {spread(rates[1:], ',.0f')} comments a second, on {comments:,}")


if __name__ == "__main__":
    main(map(Path, sys.argv[1:]))
