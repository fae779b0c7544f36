"""What int8 costs against fp32 in torch, on the dev split: uv run benchmarks/precision.py DATA

Give a device after it, such as cuda, to set its fp16 beside fp32 in place of int8.
"""

import sys
from pathlib import Path

from benchmarks.labels import macro_f1, threads_in
from rejoinder_inference.annotator import Annotator
from rejoinder_training.datasets.corpus import split_off_dev
from rejoinder_training.evaluation.metrics import estimate
from rejoinder_training.evaluation.predictions import LabelledSet


def main(data, device="cpu"):
    dev = split_off_dev(threads_in(Path(data)))[1]
    taggers = (Annotator.load(None, each) for each in (device, "torch-cpu"))
    quick, exact = (LabelledSet(tagger, dev).predict() for tagger in taggers)
    agree = quick.given == exact.given
    print(f"{agree.mean():.2%} of {agree.size:,} decisions agree")
    print(f"{agree.all(1).mean():.1%} of {len(agree):,} comments get the very same tags")
    for (corpus, f1), reference in zip(
        macro_f1(quick).items(), macro_f1(exact).values(), strict=True
    ):
        print(f"{corpus}: macro F1 changes by {estimate(f1 - reference)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
