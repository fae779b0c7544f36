"""unitary/toxic-bert, run as well as its users can: batched, sorted by length and cut short."""

import tempfile
from itertools import islice
from pathlib import Path

import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from transformers import AutoModelForSequenceClassification, AutoTokenizer

NAME = "unitary/toxic-bert"
MAX_TOKENS, BATCH = 256, 8


class InTransformers:
    def __init__(self):
        self.model = AutoModelForSequenceClassification.from_pretrained(NAME).eval()
        self.tokenizer = AutoTokenizer.from_pretrained(NAME)

    def count_tokens(self, text):
        return len(self.tokenizer.encode(text, truncation=True, max_length=MAX_TOKENS))

    def __call__(self, texts):
        rows = self.tokenizer(texts, truncation=True, max_length=MAX_TOKENS)["input_ids"]
        by_length = iter(sorted(rows, key=len))
        while batch := list(islice(by_length, BATCH)):
            self.logits(self.tokenizer.pad({"input_ids": batch}, return_tensors="pt"))

    @torch.inference_mode()
    def logits(self, batch):
        return self.model(**batch).logits


class InInt8(InTransformers):
    """With ONNX Runtime's own fusions and dynamic quantisation."""

    def __init__(self):
        super().__init__()
        example = self.tokenizer(
            ["You fool.", "Thank you very much for that."],
            padding=True,
            return_tensors="pt",
            return_token_type_ids=False,
        )
        axes = {name: {0: "texts", 1: "tokens"} for name in example}
        with tempfile.TemporaryDirectory() as folder:
            file = str(Path(folder) / "peer.onnx")
            inputs = tuple(example.values())
            torch.onnx.export(
                self.model, inputs, file, input_names=[*example], dynamic_axes=axes, dynamo=False
            )
            optimize_model(file, "bert").save_model_to_file(file)
            quantize_dynamic(file, file, extra_options={"DefaultTensorType": 1})
            self.session = onnxruntime.InferenceSession(file)
        rude, kind = self.logits(example)[:, 0]
        assert rude > 0 > kind, "the export has broken the peer"

    def logits(self, batch):
        return self.session.run(None, {name: rows.numpy() for name, rows in batch.items()})[0]
