"""Other people's classifiers, to set ours beside."""

from collections.abc import Sequence

import numpy as np

from rejoinder.errors import RejoinderError
from rejoinder_inference.arrays import Floats


def toxicity(model: str, texts: Sequence[str]) -> Floats:
    """Gives the score of the classifier's likeliest label, as a filter would use it."""
    import torch
    from transformers import pipeline

    from rejoinder_inference.models.encoder import has_bfloat16

    dtype = torch.bfloat16 if has_bfloat16(torch.device("cpu")) else torch.float32
    try:
        classify = pipeline("text-classification", model, device="cpu", dtype=dtype)
    except (OSError, ValueError):
        raise RejoinderError(f"{model} did not load. Name a Hugging Face classifier.") from None
    answers = classify(list(texts), truncation=True, function_to_apply="sigmoid")
    return np.array([answer["score"] for answer in answers])
