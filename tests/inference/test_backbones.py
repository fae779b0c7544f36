import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel

from rejoinder.domain.tagging import Turn
from rejoinder_inference.backbones import int8_graph
from rejoinder_inference.backbones.in_torch import TorchBackbone
from rejoinder_inference.backbones.int8 import Int8Backbone
from rejoinder_inference.bundle import load_bundle
from rejoinder_inference.local_tagger import LocalTagger
from rejoinder_stream.sources.demo import Demo
from tests.invented import PSEUDONYMS


def states(backbone, windows):
    return np.concatenate([wait() for wait in backbone.start(windows)])


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta"])
def test_the_int8_graph_computes_what_transformers_does_whatever_the_batch(kind):
    torch.manual_seed(0)
    shape = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = AutoConfig.for_model(kind, vocab_size=50, intermediate_size=96, **shape)
    model = AutoModel.from_config(config)
    weights = {n: (w + torch.randn(w.shape) / 10).numpy() for n, w in model.state_dict().items()}
    rng = np.random.default_rng(0)
    windows = [rng.integers(2, 50, length).tolist() for length in (2, 9, 9, 9, 300)]

    assert int8_graph.can_build(config.to_dict())
    int8 = Int8Backbone(config.to_dict(), weights)
    found, exact = (
        states(int8, windows),
        states(TorchBackbone(config.to_dict(), weights, "cpu"), windows),
    )
    assert np.linalg.norm(found - exact) < 0.03 * np.linalg.norm(exact)
    assert (found == np.concatenate([states(int8, [window]) for window in windows])).all()


def test_the_shipped_model_in_int8_agrees_with_torch_on_its_tags():
    texts = [entry.record.text for entry in Demo(PSEUDONYMS).read()][:300]
    turns = [Turn(text, n - 1 if n else None) for n, text in enumerate(texts)]
    int8, exact = (LocalTagger(load_bundle(None, device)).tag(turns) for device in (None, "cpu"))
    assert int8 != exact
    assert sum(len(int8[n].tags ^ exact[n].tags) for n in int8) < 0.005 * 31 * len(turns)


def test_tagging_loads_no_torch_and_leaves_no_trace_of_telemetry(tmp_path):
    home = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    command = [sys.executable, "-X", "importtime", "-m", "rejoinder_cli", "tag"]
    done = subprocess.run(
        command, input="Hello.", env=home, capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "transformers"}
    assert list(tmp_path.iterdir()) == []  # ONNX Runtime would have kept an id for this machine
