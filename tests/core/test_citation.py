import tomllib
from pathlib import Path

import rejoinder
from rejoinder.citation import methods_paragraph
from rejoinder.domain.model_card import ModelCard, Quality

PROJECT = Path(__file__).parents[2] / "pyproject.toml"


def test_the_methods_paragraph_has_the_models_own_version_and_figures():
    paragraph = methods_paragraph("abc123", ModelCard({"hostile": Quality(40, 20, 10)}))
    assert "model abc123" in paragraph
    assert "0.50 and 0.25 for hostile tone (40 examples)" in paragraph
    assert "not recorded" in methods_paragraph("abc123", ModelCard())


def test_the_command_the_package_and_the_methods_name_the_same_release(run):
    release = tomllib.loads(PROJECT.read_text())["project"]["version"]
    assert run("--version").out == f"rejoinder {release}\n"
    assert rejoinder.__version__ == release
    assert f"Rejoinder {release}," in methods_paragraph("abc123", ModelCard())
