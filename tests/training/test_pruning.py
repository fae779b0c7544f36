import pytest
import torch
from transformers import BertConfig, BertModel

from rejoinder_inference.architecture import SURFACE_FEATURES, Architecture
from rejoinder_inference.models import Encoder
from rejoinder_training.pruning import prune, state_gap


def states(encoder):
    return encoder(torch.arange(12), [5, 7], torch.zeros(2, SURFACE_FEATURES))[2]


@pytest.fixture
def encoder():
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16}
    config = BertConfig(vocab_size=12, num_hidden_layers=4, initializer_range=0.3, **shape)
    return Encoder(BertModel(config), Architecture())


def test_the_layers_that_do_least_are_dropped(encoder):
    layers = list(encoder.backbone.encoder.layer)
    for idle in (layers[0], layers[2]):
        for dense in (idle.attention.output.dense, idle.output.dense):
            torch.nn.init.zeros_(dense.weight)
    whole = prune(encoder, 2, states)
    assert list(encoder.backbone.encoder.layer) == [layers[1], layers[3]]
    assert [each.backbone.config.num_hidden_layers for each in (whole, encoder)] == [4, 2]
    assert state_gap(states(encoder), states(whole)) < 1e-6
