"""The tutorials, followed as far as they need no forum and no Docker."""

import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from tests.manual import ROOT, code_blocks, shell_lines
from tests.services.processes import Process, free_port, rejoinder_command

TUTORIALS = ROOT / "docs" / "tutorials"


@pytest.fixture(scope="module")
def after_the_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    quickly = ["--no-browser", "--speed", 10**8, "--port", free_port()]
    command = rejoinder_command("demo", "--db", "demo.db", *quickly)
    with Process(command, folder / "log", cwd=folder) as demo:
        demo.wait_for(lambda: "The demo is complete" in demo.output())
    return folder


@pytest.fixture
def follow_commands(after_the_demo, run):
    """Runs a tutorial's commands on the demo's store, and gives each one's output."""

    def follow(name):
        shutil.copytree(after_the_demo, ".", dirs_exist_ok=True)
        demo, *rest = (line for line in shell_lines(TUTORIALS / name) if "demo.db" in line)
        assert demo == "rejoinder demo --db demo.db"
        outcomes = [run(*shlex.split(line)[1:]) for line in rest]
        assert not [outcome.err for outcome in outcomes if outcome.status]
        return [outcome.out for outcome in outcomes]

    return follow


def test_the_moderator_finds_an_alert_of_abuse_and_a_back_test(follow_commands):
    alerts, backtest = follow_commands("moderator.md")
    assert "Abuse: personal attack" in alerts
    assert "Handled, but missed" in backtest


def test_the_researcher_gets_a_corrected_estimate_and_a_figure(follow_commands, capfd):
    follow_commands("researcher.md")
    names = {}
    for step in code_blocks((TUTORIALS / "researcher.md").read_text(), "python"):
        exec(step, names)
        if "to_csv" in step:
            sheet = pd.read_csv("sample.csv")
            # This invented rater finds every reply hostile, whatever the model says.
            answers = sheet["parent"].notna().map({True: "yes", False: "no"})
            sheet.assign(hostile=answers).to_csv("sample.csv", index=False)

    assert names["difference"].is_corrected
    assert names["difference"].low > 0.5
    assert "Corrected for the model" in Path("hostile.html").read_text()
    assert "Uncorrected" in capfd.readouterr().out


def test_the_operator_is_given_real_services_and_variables():
    page = TUTORIALS / "operator.md"
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    steps = [line.replace(" --rm", "").split() for line in shell_lines(page)]
    named = {words[3] for words in steps if words[2] in ("run", "stop", "start")}
    assert {"cli", "worker"} <= named <= services.keys()
    for line in code_blocks(page.read_text(), "ini")[0].splitlines():
        assert f"\n#{line.partition('=')[0]}=" in (ROOT / ".env.example").read_text()
