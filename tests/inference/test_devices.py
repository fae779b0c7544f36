import json

import pytest
import torch

from rejoinder.domain.tagging import Turn
from rejoinder_inference.annotator import Annotator
from rejoinder_stream.sources.demo import Demo
from tests.invented import PSEUDONYMS, dump_discussions, write_dump
from tests.services.processes import free_port

DEVICES = ["torch-cpu", *["cuda"] * torch.cuda.is_available()]


@pytest.mark.parametrize("device", DEVICES)
def test_torch_agrees_with_int8_on_the_shipped_models_tags(device):
    texts = [entry.record.text for entry in Demo(PSEUDONYMS).read()][:200]
    title = "Cars should be banned"
    turns = [Turn(text, n - 1 if n else None, title=title) for n, text in enumerate(texts)]
    int8, exact = (Annotator.load(None, each).tag(turns) for each in ("cpu", device))
    assert int8 != exact
    assert sum(len(int8[n].tags ^ exact[n].tags) for n in int8) < 0.005 * 31 * len(turns)
    assert sum(int8[n].rhetoric.position != exact[n].rhetoric.position for n in int8) <= 8


@pytest.mark.parametrize("device", ["cuda:99", "abacus"])
@pytest.mark.parametrize(
    "command", [["tag", "text"], ["replay", "dump.ndjson"], ["retag"], ["watch", "town"]]
)
def test_a_device_that_cannot_be_had_is_an_error(run, tmp_path, command, device, monkeypatch):
    for name in ("CLIENT_ID", "CLIENT_SECRET", "USERNAME"):
        monkeypatch.setenv(f"REJOINDER_REDDIT_{name}", "invented")
    monkeypatch.setenv("REJOINDER_REDDIT_URL", f"http://127.0.0.1:{free_port()}")
    (tmp_path / "text").write_text("Hello.")
    write_dump(tmp_path / "dump.ndjson", dump_discussions(2, threads=1))
    assert run("migrate").status == 0
    failed = run(*command, "--device", device)
    assert failed.status == 1
    assert f"The device '{device}' cannot be used" in failed.err


def test_replay_runs_in_torch_when_asked(run, tmp_path):
    write_dump(tmp_path / "dump.ndjson", dump_discussions(5, threads=1))
    assert (
        json.loads(run("replay", "dump.ndjson", "--device", "torch-cpu", "--json").out)["tagged"]
        == 5
    )
