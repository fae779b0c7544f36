import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import numpy as np
import pytest
import yaml
from tritonclient import grpc
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from rejoinder.domain.tagging import Turn
from rejoinder.errors import OutageError, RejoinderError
from rejoinder_inference.annotator import Annotator
from rejoinder_inference.folder.files import load_model
from rejoinder_inference.triton import wire
from rejoinder_inference.triton.client import TritonTagger
from rejoinder_inference.triton.repository import write_repository
from tests.invented import dump_discussions
from tests.services import triton as triton_service
from tests.services.processes import free_port

OLD_MODEL = Path(__file__).parents[1] / "inference" / "format-3" / "paper-options"


@pytest.fixture(scope="module")
def embedded():
    return Annotator.load()


def branches(size, seed):
    records = dump_discussions(size, threads=3, seed=seed)
    places = {record["id"]: place for place, record in enumerate(records)}
    return [
        Turn(
            r["body"] + " é🙂",
            places[r["parent_id"][3:]],
            r["author"],
            title="The town needs a bridge",
        )
        if "body" in r
        else Turn(r["title"], tags=frozenset(), is_submission=True)
        for r in records
    ]


def statistics(triton):
    found = grpc.InferenceServerClient(triton.address).get_inference_statistics().model_stats
    return {m.name: np.array([m.inference_stats.success.count, m.execution_count]) for m in found}


def request(**tensors):
    return [
        grpc.InferInput(name, (1, *x.shape), np_to_triton_dtype(x.dtype)).set_data_from_numpy(
            x[None]
        )
        for name, x in tensors.items()
    ]


def test_triton_tags_as_embedded_on_a_model_for_each_network_and_logs_no_traceback(
    triton, embedded
):
    tagger, turns = TritonTagger(triton.address), branches(150, seed=1)
    assert (tagger.version, tagger.context_size) == (embedded.version, 2)
    assert tagger.card == embedded.card
    before, logged = statistics(triton), len(triton.output())
    assert tagger.tag(turns) == embedded.tag(turns)
    used = {name for name, now in statistics(triton).items() if now[0] > before[name][0]}
    assert used == {"tagger", *embedded.model.shapes}
    assert used >= {"encoder", "ncodip", "rst_parser", "rst_lstm"}
    assert "Traceback" not in triton.output()[logged:]


def test_several_workers_keep_their_own_answers(triton, embedded):
    batches = [branches(5, seed) for seed in range(8)]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda turns: TritonTagger(triton.address).tag(turns), batches))
    assert answers == [embedded.tag(turns) for turns in batches]


def test_requests_to_a_network_share_a_pass_and_a_faulty_one_fails_alone(triton, embedded):
    rng, client = np.random.default_rng(0), grpc.InferenceServerClient(triton.address)
    windows = [rng.integers(1000, 9000, 200 + n, np.int32) for n in range(12)]
    windows[7][3] = 10**6  # no such token
    sent = [(ids, np.int32([len(ids)]), np.zeros((1, 8), np.float32)) for ids in windows]

    def encode(inputs):
        names = (f"forward.{name}" for name in ("ids", "lengths", "surface"))
        try:
            answer = client.infer("encoder", request(**dict(zip(names, inputs, strict=True))))
        except InferenceServerException:
            return None
        return answer.as_numpy("forward.vectors")[0].tolist()

    before = statistics(triton)["encoder"]
    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(encode, sent))
    requests, passes = statistics(triton)["encoder"] - before
    assert passes < requests
    assert answers.pop(7) is None
    del sent[7]
    assert answers == [embedded.runtime.encode(each, False)()[0].tolist() for each in sent]


def test_a_requests_size_follows_its_text():
    short, long = [Turn("Yes.")] * 200, Turn("word " * 8000)
    assert wire.pack([*short, long]).nbytes <= wire.pack(short).nbytes + wire.pack([long]).nbytes


def test_a_request_that_the_model_cannot_take_is_no_outage_and_the_server_goes_on(triton):
    tagger = TritonTagger(triton.address)
    with pytest.raises(RejoinderError, match="a parent must come before its reply") as raised:
        tagger.tag([Turn("Mine.", parent=0)])
    assert not isinstance(raised.value, OutageError)
    assert tagger.tag([Turn("Fine.")])


def test_an_answer_from_another_model_is_not_filed_under_the_old_one(triton, embedded):
    tagger = TritonTagger(triton.address)
    tagger._last = msgspec.structs.replace(tagger._infer([]), version="before")
    with pytest.raises(OutageError, match="changed its model"):
        tagger.tag([Turn("Hello.")])
    assert tagger.version == embedded.version


def test_a_repository_written_again_keeps_only_the_new_models_networks_and_strangers(tmp_path):
    (tmp_path / "mine" / "1").mkdir(parents=True)
    (tmp_path / "mine" / "1" / "model.py").write_text("# Someone else's.")
    for folder in (OLD_MODEL.with_name("every-part"), OLD_MODEL):
        write_repository(tmp_path, load_model(folder))
    assert {path.name for path in tmp_path.iterdir()} == {"mine", "tagger", "encoder", "ncodip"}


def test_no_server_is_an_outage():
    with pytest.raises(OutageError, match=r"Triton at 127\.0\.0\.1:\d+ is not available"):
        TritonTagger(f"127.0.0.1:{free_port()}").tag([Turn("Hello.")])


def test_composes_health_check_passes_only_once_a_sentence_is_tagged(triton):
    compose = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())
    check = compose["services"]["triton"]["healthcheck"]["test"][-1]

    def passes(address):
        command = [sys.executable, "-c", check.replace("127.0.0.1:8001", address)]
        return subprocess.run(command, capture_output=True).returncode == 0

    before = statistics(triton)["ncodip"][0]
    assert (passes(triton.address), passes(f"127.0.0.1:{free_port()}")) == (True, False)
    assert statistics(triton)["ncodip"][0] > before


@pytest.mark.parametrize("fault", ["no GPU", "a network that cannot run"])
def test_triton_does_not_start_with(fault, triton, tmp_path):
    models = tmp_path / "models"
    model = load_model(OLD_MODEL)
    write_repository(models, model, "GPU" if fault == "no GPU" else "CPU", taggers=1)
    if fault != "no GPU":
        (ids,) = models.glob("encoder/warmup/forward.ids")
        ids.write_bytes(b"\x7f" * ids.stat().st_size)
    server, log = triton_service.find_server(), tmp_path / "triton.log"
    with triton_service.Triton(server, models, log, CUDA_VISIBLE_DEVICES="") as running:
        assert running.child.wait(120) != 0
    assert (
        "no GPUs are available" if fault == "no GPU" else "out of data bounds"
    ) in running.output()
