"""What can be checked of the Docker files without a Docker engine."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from rejoinder.settings import Settings
from rejoinder_cli.app import app
from tests.services.processes import require

ROOT = Path(__file__).parents[2]
REQUIRED = (
    "POSTGRES_PASSWORD",
    "REJOINDER_READER_PASSWORD",
    "REJOINDER_FEEDBACK_PASSWORD",
    "REJOINDER_SECRET",
)


def compose_config(*options, secrets=REQUIRED):
    program = require(shutil.which("docker-compose"), "docker-compose is not installed")
    command = [program, "--env-file", ".env.example", "-f", "docker-compose.yml", *options]
    environment = {name: f"invented-{name}" for name in secrets}
    return subprocess.run(
        [*command, "config", "--format", "json"],
        cwd=ROOT,
        env=environment,
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def services():
    return json.loads(compose_config("--profile", "*").stdout)["services"]


def dockerfile(service):
    return (ROOT / service["build"]["dockerfile"]).read_text() if "build" in service else ""


@pytest.mark.parametrize("missing", REQUIRED)
def test_no_password_has_a_default(missing):
    refused = compose_config(secrets=set(REQUIRED) - {missing})
    assert refused.returncode != 0
    assert missing in refused.stderr


def test_it_comes_up_without_keys_or_a_gpu_and_one_file_adds_the_gpu():
    plain = compose_config().stdout
    started = {"kafka", "postgres", "triton", "migrations", "worker", "dashboard"}
    assert set(json.loads(plain)["services"]) == started
    assert "gpu" not in plain
    triton = json.loads(compose_config("-f", "docker-compose.gpu.yml").stdout)["services"]["triton"]
    assert triton["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]


def test_only_the_dashboard_and_postgresql_are_published_and_on_loopback(services):
    published = {
        name: [p["host_ip"] for p in s["ports"]] for name, s in services.items() if "ports" in s
    }
    assert published == {"dashboard": ["127.0.0.1"], "postgres": ["127.0.0.1"]}


def test_the_dashboard_holds_only_its_own_roles_password(services):
    assert re.findall(r"invented-(\w+)", str(services["dashboard"])) == [
        "REJOINDER_FEEDBACK_PASSWORD"
    ]


def test_every_service_is_pinned_unprivileged_and_watched(services):
    for name, service in services.items():
        images = re.findall(r"^FROM (\S+)", dockerfile(service), re.M) or [service["image"]]
        assert all(re.search(r":\d+\.\d+", image) for image in images), name
        user = service.get("user") or re.findall(r"^USER (\S+)", dockerfile(service), re.M)[-1]
        assert user not in ("root", "0"), name
        if name not in ("migrations", "cli"):
            assert service["restart"] == "unless-stopped", name
            assert service["healthcheck"]["test"], name


def test_every_command_and_variable_exists(services, monkeypatch):
    commands = typer.main.get_command(app).commands
    ours = [
        service
        for service in services.values()
        if 'ENTRYPOINT ["rejoinder"]' in dockerfile(service)
    ]
    assert len(ours) == 5
    for service in ours:
        name, *arguments = service["command"]
        commands[name].make_context(name, arguments)
        with monkeypatch.context() as patch:
            for variable, value in service["environment"].items():
                setting = variable.removeprefix("REJOINDER_").lower()
                assert variable == "PGPASSWORD" or setting in Settings.model_fields
                patch.setenv(variable, value)
            assert Settings().db == service["environment"]["REJOINDER_DB"]


def test_the_example_lists_every_variable_with_its_true_default(tmp_path):
    example = (ROOT / ".env.example").read_text()
    used = set(re.findall(r"\$\{(\w+)", (ROOT / "docker-compose.yml").read_text()))
    assert set(re.findall(r"^#?(\w+)=", example, re.M)) == used | {"COMPOSE_PROFILES"}
    defaults = Settings().model_dump()
    (tmp_path / ".env").write_text(
        re.sub(r"(?m)^#(?=\w)", "", example.partition("# Optional")[2].partition("\n")[2])
    )
    assert Settings().model_dump() == defaults


@pytest.mark.parametrize(
    ("folder", "modules"),
    [
        (
            "stream",
            "rejoinder_stream.kafka.worker, rejoinder_stream.sources.live.ingestor, psycopg",
        ),
        ("dashboard", "rejoinder_dashboard.server, rejoinder_dashboard.views.trends, psycopg"),
        ("inference", "rejoinder_inference.triton.wire"),
    ],
    ids=["stream", "dashboard", "inference"],
)
def test_each_dockerfiles_install_step_works_in_a_clean_environment(tmp_path, folder, modules):
    uv = require(os.environ.get("UV") or shutil.which("uv"), "uv is not installed")
    source, venv = tmp_path / "source", tmp_path / "venv"
    for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.M):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)

    def run(*command, cwd=tmp_path, first_on_path=venv / "bin"):
        environment = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
        environment |= {"PATH": f"{first_on_path}:{os.environ['PATH']}", "UV_CACHE_DIR": cache}
        return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)

    cache = subprocess.check_output([uv, "cache", "dir"], text=True).strip()
    text = (ROOT / folder / "Dockerfile").read_text()
    (step,) = re.findall(r"^RUN (deploy/install .*)", text, re.M)
    # Like an image's Python, this one has pip and none of the project's packages.
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "python"], check=True)
    command = shlex.split(step.replace("/opt/venv", str(venv)).replace("$EXTRAS", ""))
    installed = run(*command, cwd=source, first_on_path=tmp_path / "python" / "bin")
    assert installed.returncode == 0, installed.stderr
    shutil.rmtree(source)

    assert run("python", "-c", f"import {modules}").stderr == ""
    assert not any(venv.glob("lib/*/site-packages/torch"))
    if folder == "inference":
        assert "RUN rejoinder triton-repo /models" in text
        assert run("rejoinder", "triton-repo", "models").returncode == 0
    else:
        assert run("rejoinder", "migrate").returncode == 0
        lacking = run("rejoinder", "worker").stderr
        assert ("Kafka's address" if folder == "stream" else "needs the `stack` extra") in lacking
    shutil.rmtree(venv)
