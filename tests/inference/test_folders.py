"""Model folders. Those under format-3/ were saved by release 0.3.0, with the results it gave."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from safetensors.numpy import load_file, save_file

from rejoinder.domain.tagging import Turn
from rejoinder.errors import RejoinderError
from rejoinder_inference.annotator import Annotator
from rejoinder_inference.folder.files import SHIPPED, load_model, save_model
from tests.tiny_treebank import CLAIM, MARKDOWN, POSITIONS

FORMAT_3 = Path(__file__).with_name("format-3")
TURNS = [
    Turn(CLAIM, tags=frozenset(), is_submission=True),
    *(
        Turn(text, n, "ab"[n % 2], title=CLAIM, is_top_level=not n)
        for n, text in enumerate([MARKDOWN, *POSITIONS])
    ),
]


def read(path):
    return json.loads(path.read_text())


def assert_gives(annotator, expected):
    for (_, found), saved in zip(sorted(annotator.tag(TURNS).items()), expected, strict=True):
        # Another kind of CPU rounds differently.
        for name in ("probabilities", "responsiveness", "risk"):
            assert getattr(found, name) == pytest.approx(saved[name], abs=0.01)
        assert (sorted(found.tags), sorted(found.reasons)) == (saved["tags"], saved["reasons"])
        assert json.loads(msgspec.json.encode(found.rhetoric)) == saved["rhetoric"]
        assert (found.factors, found.abuse_score) == (None, None)


@pytest.mark.parametrize("device", ["cpu", "torch-cpu"])
@pytest.mark.parametrize("name", ["every-part", "paper-options"])
def test_format_3_opens_with_its_version_and_results(name, device):
    annotator, saved = (
        Annotator.load(FORMAT_3 / name, device),
        read(FORMAT_3 / name / "results.json"),
    )
    assert annotator.version == saved["version"]
    if device == "cpu":
        assert_gives(annotator, saved["taggings"])
    else:
        assert [sorted(t.tags) for t in annotator.tag(TURNS).values()] == [
            each["tags"] for each in saved["taggings"]
        ]


@pytest.mark.parametrize("form", [1, 2])
def test_formats_1_and_2_open_with_their_version_and_results(form, tmp_path):
    folder = shutil.copytree(FORMAT_3 / "every-part", tmp_path / "model")
    manifest, expected = read(folder / "tagger.json"), read(folder / "results.json")["taggings"]
    del manifest["languages"]
    if form == 1:
        heads = load_file(folder / "heads.safetensors")
        kept = {name: heads[name] for name in heads if name.startswith(("encoder.", "decoder."))}
        save_file(kept, folder / "heads.safetensors")
        manifest = {k: manifest[k] for k in ("normaliser", "architecture", "backbone", "sha256")}
        digest = hashlib.sha256((folder / "heads.safetensors").read_bytes()).hexdigest()
        manifest["sha256"]["heads.safetensors"] = digest
        (folder / "forecaster.json").unlink()
        expected = [each | {"rhetoric": None, "risk": None, "reasons": []} for each in expected]
    (folder / "tagger.json").write_text(json.dumps(manifest | {"format": form}))

    files = (folder / f"{name}.json" for name in ("tagger", "calibration", "forecaster"))
    identity = msgspec.json.encode([read(file) for file in files if file.exists()], order="sorted")
    annotator = Annotator.load(folder)
    assert annotator.version == hashlib.sha256(identity).hexdigest()[:12]
    assert_gives(annotator, expected)


def test_an_old_model_keeps_its_version_when_saved_again_until_it_is_changed(tmp_path):
    old = load_model(FORMAT_3 / "every-part")
    assert save_model(tmp_path, old).version == old.version
    assert_gives(Annotator.load(tmp_path), read(FORMAT_3 / "every-part/results.json")["taggings"])
    assert save_model(tmp_path, old.changed(languages=("de",))).version != old.version


@pytest.mark.parametrize(
    "model", [[], ["--model", FORMAT_3 / "every-part"]], ids=["shipped", "old"]
)
def test_tagging_loads_no_torch_and_leaves_no_trace_of_telemetry(tmp_path, model):
    home = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    command = [sys.executable, "-X", "importtime", "-m", "rejoinder_cli", "tag", *model]
    done = subprocess.run(
        command, input="Hello.", env=home, capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "transformers"}
    assert list(tmp_path.iterdir()) == []  # ONNX Runtime would have kept an id for this machine


def test_the_version_follows_the_thresholds(tmp_path):
    copy = shutil.copytree(SHIPPED, tmp_path / "model")
    calibration = read(copy / "calibration.json")
    (copy / "calibration.json").write_text(json.dumps(calibration))
    assert load_model(copy).version == load_model().version
    calibration["tags"]["BAD"]["threshold"] += 0.01
    (copy / "calibration.json").write_text(json.dumps(calibration))
    assert load_model(copy).version != load_model().version


def test_damage_to_any_file_is_caught(tmp_path):
    save_model(tmp_path, load_model(FORMAT_3 / "every-part"))
    for file in tmp_path.rglob("*.*"):
        whole = file.read_bytes()
        file.write_bytes(whole[:-2])
        with pytest.raises(RejoinderError, match=f"{file.name} is damaged"):
            load_model(tmp_path)
        file.write_bytes(whole)


def test_the_weights_fit_in_a_repository():
    sizes = [file.stat().st_size for file in SHIPPED.rglob("*")]
    assert max(sizes) < 48e6
    assert sum(sizes) < 70e6
