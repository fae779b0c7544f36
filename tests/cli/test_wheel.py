"""The built wheel, in an empty environment outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.invented import dump_discussions, write_dump
from tests.services.processes import Process, free_port, is_listening, require

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    uv = require(os.environ.get("UV") or shutil.which("uv"), "uv is not installed")
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([uv, "build", "-q", "--wheel", "--out-dir", folder, ROOT], check=True)
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, folder / "venv"], check=True)
    install = [uv, "pip", "install", "-q", "--python", folder / "venv", *folder.glob("*.whl")]
    subprocess.run(install, check=True)
    yield folder / "venv" / "bin" / "rejoinder"
    shutil.rmtree(folder)


def test_replay_and_the_dashboard_work_without_torch(installed, page, tmp_path):
    assert not any(installed.parents[1].glob("lib/*/site-packages/torch"))
    assert any(installed.parents[1].glob("lib/*/site-packages/rejoinder/py.typed"))
    dump, port = write_dump(tmp_path / "RC.ndjson", dump_discussions(20)), free_port()
    assert "20 tagged" in subprocess.check_output([installed, "replay", dump], text=True)
    with Process([installed, "dashboard", "--port", port], tmp_path / "log") as server:
        server.wait_for(lambda: is_listening(port))
        page.goto(f"http://127.0.0.1:{port}/trends")
        expect(page.get_by_text("20 comments in")).to_be_visible()


def test_the_demo_brings_its_discussions(installed, tmp_path):
    command = [installed, "demo", "--no-browser", "--speed", 10**6, "--port", free_port()]
    with Process(command, tmp_path / "log") as demo:
        demo.wait_for(lambda: "The demo is complete" in demo.output())


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [(["worker"], "stack"), (["train", "tagger", "labels.csv", "--out", "model"], "train")],
    ids=["stack", "train"],
)
def test_a_command_names_the_extra_that_it_lacks(installed, arguments, extra):
    done = subprocess.run([installed, *arguments], capture_output=True, text=True)
    assert (done.returncode, f"needs the `{extra}` extra" in done.stderr) == (1, True)
