import io
import json
import re
import socket
import subprocess
import sys

import pytest
import typer.main

from rejoinder_cli.app import app
from tests.invented import feed


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "rejoinder_cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "pandas", "sqlalchemy", "streamlit", "numpy"}


@pytest.mark.parametrize("words", [[], ["train"], ["evaluate"]], ids=str)
def test_help_gives_each_commands_whole_summary_in_80_columns(run, monkeypatch, words):
    monkeypatch.setenv("COLUMNS", "80")
    shown, group = run(*words, "--help").out, typer.main.get_command(app)
    for word in words:
        group = group.commands[word]
    assert max(map(len, shown.splitlines())) <= 80
    for name, command in group.commands.items():
        summary = re.split(r"(?<=\.)\s", command.help)[0]
        assert f"{name}{''.join(summary.split())}" in "".join(shown.split())


def test_help_puts_every_command_under_a_heading_and_the_demo_first(run):
    sections = dict(re.findall(r"^(\S.*):\n((?:  .*\n)+)", run("--help").out, re.M))
    assert list(sections)[:2] == ["Options", "Start here"]
    assert sections["Start here"].split()[0] == "demo"
    assert "  worker " in sections["Run the stack"]
    assert "Commands" not in sections


def test_a_pasted_exchange_is_tagged_in_plain_words(run, monkeypatch):
    pasted = b"The shop closes at five.\n---\nThank you so much, that is really helpful!"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pasted)))
    first, second = run("tag").out.split("2. ")
    assert "Responsiveness" not in first
    assert "Friendly (Positive)" in second
    assert "Responsiveness 0." in second
    assert "Risk 0." in second


def test_a_deleted_post_in_an_exchange_is_neither_speech_nor_context(run, tmp_path):
    (tmp_path / "exchange.txt").write_text("Ban cars.\n[deleted]\nWhy?")
    _, deleted, reply = json.loads(run("tag", "exchange.txt", "--json").out)
    assert (deleted["tags"], deleted["probabilities"], reply["responsiveness"]) == ([], None, None)


def test_a_missing_file_a_missing_store_and_a_taken_port_each_get_one_line(run):
    assert "absent.txt: No such file" in run("tag", "absent.txt").error
    assert "There is no store" in run("dashboard").error
    feed("rejoinder.db")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            "Give another with --port" in run("dashboard", "--port", taken.getsockname()[1]).error
        )
