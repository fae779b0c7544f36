"""Every network's ONNX graphs against its module, and its tensors against its device."""

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel

from rejoinder.errors import RejoinderError
from rejoinder_inference.architecture import Architecture, ParserShape, RstLstmShape
from rejoinder_inference.folder.files import SHIPPED
from rejoinder_inference.folder.model import Model
from rejoinder_inference.models import Encoder, Head
from rejoinder_inference.models.export import export
from rejoinder_inference.runtimes import TORCH_CPU, open_runtime
from rejoinder_inference.runtimes.signatures import signatures
from tests.tiny_model import one_device

# No size is the shipped model's, whose graphs must serve these too.
WIDTH = 24
SHAPES = {
    "ncodip": Architecture(head_size=5, context_size=2, speaker_turns=True),
    "rst_parser": ParserShape(labels=(("joint", "NN"), ("cause", "NS")), hidden=10),
    "rst_lstm": RstLstmShape(base_hidden=9, hidden=6),
}
NETWORKS = ["encoder", "ncodip", "rst_parser", "rst_lstm", "abuse", "responsiveness", "forecaster"]
SHIPPED_GRAPHS = {path.stem: path.read_bytes() for path in SHIPPED.glob("graphs/*.onnx")}


def random_network(name, kind="bert", width=WIDTH, spread=0.3):
    torch.manual_seed(0)
    if name == "encoder":
        shape = {"hidden_size": width, "num_hidden_layers": 2, "num_attention_heads": 4}
        ids = dict.fromkeys(("pad", "bos", "eos", "cls", "sep"), 1)
        shape |= {f"{token}_token_id": id_ for token, id_ in ids.items()}
        config = AutoConfig.for_model(kind, vocab_size=50, intermediate_size=96, **shape)
        network = Encoder(AutoModel.from_config(config), Architecture())
    else:
        network = Head.by_name[name](width, SHAPES.get(name))
    for parameter in network.parameters():
        parameter.data += torch.randn_like(parameter) * spread
    return network.eval()


def as_model(network, graphs):
    config = network.backbone.config if network.name == "encoder" else AutoConfig.for_model("bert")
    return Model({"encoder": {}}, config.to_dict(), "", network.arrays(), graphs)


def windows_of(*lengths):
    rng = np.random.default_rng(0)
    ids = rng.integers(2, 50, sum(lengths), np.int32)
    return ids, np.array(lengths, np.int32), rng.random((len(lengths), 8), np.float32)


@pytest.mark.parametrize("source", ["a new export", "the shipped graphs"])
@pytest.mark.parametrize("name", NETWORKS)
def test_a_graph_computes_what_its_module_does(name, source):
    network = random_network(name)
    graphs = export(network) if source == "a new export" else SHIPPED_GRAPHS
    runtime = open_runtime(as_model(network, graphs))
    for method, (example, _) in network.calls().items():
        for inputs in (example, [x[:1] * (x.dtype != torch.int64) for x in example]):
            with torch.no_grad():
                expected = getattr(network, method)(*inputs)
            found = runtime.run(f"{name}.{method}", *(x.numpy() for x in inputs))
            expected = expected if isinstance(expected, tuple) else (expected,)
            torch.testing.assert_close([*map(torch.tensor, found)], expected, atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize("name", NETWORKS[1:])
def test_requests_in_one_batch_get_what_each_gets_alone(name):
    network = random_network(name)
    model = as_model(network, export(network))
    runtime = open_runtime(model)
    for method in network.calls():
        call = f"{name}.{method}"
        requests = [[x.numpy() for x in network.calls()[method].example] for _ in range(3)]
        together = signatures(model)[call].run_together(
            lambda *inputs, call=call: runtime.run(call, *inputs), requests
        )
        for request, outputs in zip(requests, together, strict=True):
            for found, alone in zip(outputs, runtime.run(call, *request), strict=True):
                if found.dtype == np.float64:  # running sums, of which only differences are used
                    found, alone = np.diff(found, axis=0), np.diff(alone, axis=0)
                # No unit can start at a text's first token, so its logit means nothing.
                first = method == "segment"
                np.testing.assert_allclose(found[first:], alone[first:], atol=1e-5)


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta", "modernbert"])
def test_packed_windows_get_the_states_that_transformers_gives_each_alone(kind):
    encoder, (ids, lengths, surface) = random_network("encoder", kind), windows_of(9, 2, 200, 9)
    plain = AutoModel.from_config(
        encoder.backbone.config.__class__(**encoder.backbone.config.to_dict())
    )
    plain.eval().load_state_dict(encoder.backbone.state_dict())
    windows = torch.tensor(ids).long().split(lengths.tolist())
    alone = [plain(window[None]).last_hidden_state[0] for window in windows]
    _, means, states = encoder(torch.tensor(ids), lengths.tolist(), torch.tensor(surface))
    torch.testing.assert_close(states, torch.cat(alone), atol=1e-4, rtol=1e-4)
    expected = [alone[0][1:-1].mean(0), alone[1][1]]
    torch.testing.assert_close(means[:2], torch.stack(expected), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta"])
def test_the_int8_encoder_is_near_to_torchs_whatever_the_batch(kind):
    model = as_model(random_network("encoder", kind, 64, 0.1), SHIPPED_GRAPHS)
    int8, (ids, lengths, surface) = open_runtime(model), windows_of(9, 2, 9, 300, 9)
    found = int8.encode((ids, lengths, surface), with_states=True)()
    exact = open_runtime(model, TORCH_CPU).encode((ids, lengths, surface), with_states=True)()
    for quick, reference in zip(found, exact, strict=True):
        assert 0 < np.linalg.norm(quick - reference) < 0.03 * np.linalg.norm(reference)
    alone = int8.encode((ids[:9], lengths[:1], surface[:1]), with_states=True)()
    for together, own in zip(found, alone, strict=True):
        assert (together[: len(own)] == own).all()


def test_an_encoder_without_an_int8_path_is_refused_by_name_and_runs_in_torch():
    model = as_model(random_network("encoder", "modernbert"), {})
    with pytest.raises(RejoinderError, match=r"is a modernbert.*--device torch-cpu"):
        open_runtime(model)
    vectors, _ = open_runtime(model, TORCH_CPU).encode(windows_of(4, 7), with_states=False)()
    assert vectors.shape == (2, WIDTH)


@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_makes_no_tensor_on_another_device_than_its_own(name):
    network = random_network(name).to("meta")
    calls = {m: [x.to("meta") for x in call.example] for m, call in network.calls().items()}
    if name == "encoder":
        ids, lengths, surface = map(torch.tensor, windows_of(9, 2, 9))
        calls["forward"] = [ids.to("meta"), lengths.tolist(), surface.to("meta")]
    for method, inputs in calls.items():
        with one_device():
            outputs = getattr(network, method)(*inputs)
        assert all(x.is_meta for x in (outputs if isinstance(outputs, tuple) else [outputs]))


def test_the_check_of_devices_catches_a_stray_tensor():
    with pytest.raises(AssertionError, match="cpu"), one_device():
        torch.zeros(2, 2, device="meta") @ torch.zeros(2, 2)
