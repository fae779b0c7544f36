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

from rejoinder.settings import COMPOSE_NAMES, Settings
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
    # The current folder stands in for the project's, where a developer may have a .env.
    command = [program, "--project-directory", Path.cwd(), "--env-file", ".env.example"]
    command += ["-f", "docker-compose.yml", *options]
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
    found = json.loads(compose_config("--profile", "*").stdout)["services"]
    builds = {s["image"]: s["build"] for s in found.values() if "image" in s and "build" in s}
    return {
        name: service
        | ({"build": builds[image]} if (image := service.get("image")) in builds else {})
        for name, service in found.items()
    }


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
    assert triton["build"]["args"]["DEVICE"] == "cuda"
    assert triton["image"] != json.loads(plain)["services"]["triton"].get(
        "image", "rejoinder-triton"
    )


def test_the_env_files_gpu_lines_hold_for_every_later_command(tmp_path):
    for file in ROOT.glob("docker-compose*.yml"):
        shutil.copy(file, tmp_path)
    example = (ROOT / ".env.example").read_text()
    (tmp_path / ".env").write_text(re.sub(r"(?m)^#(?=COMPOSE_(FILE|PATH))", "", example))
    program = require(shutil.which("docker-compose"), "docker-compose is not installed")
    secrets = dict.fromkeys(REQUIRED, "invented")
    images = subprocess.check_output([program, "config", "--images"], env=secrets, text=True)
    assert "rejoinder-triton-gpu" in images.split()


def test_up_builds_every_image_that_a_profiles_service_runs(services):
    started = json.loads(compose_config().stdout)["services"]
    built = {service.get("image") for service in started.values() if "build" in service} - {None}
    assert {services[name].get("image") for name in services.keys() - started} == built


def test_a_mistyped_name_in_the_env_file_stops_the_stack(tmp_path, monkeypatch, run):
    (tmp_path / ".env").write_text("REJOINDER_DASHBOARD_PASWORD=invented-password\n")
    migrations = json.loads(compose_config().stdout)["services"]["migrations"]
    (tmp_path / ".env").unlink()
    for name, value in migrations["environment"].items():
        monkeypatch.setenv(name, value)
    assert "Did you mean" in run(*migrations["command"], "--db", "store.db").error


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
    used = used - {"COMPOSE_PROJECT_NAME"} | {
        "COMPOSE_PROFILES",
        "COMPOSE_FILE",
        "COMPOSE_PATH_SEPARATOR",
    }
    assert set(re.findall(r"^#?(\w+)=", example, re.M)) == used
    assert {name for name in used if not name.startswith("REJOINDER_")} == set(COMPOSE_NAMES)
    defaults = Settings().model_dump()
    (tmp_path / ".env").write_text(
        re.sub(r"(?m)^#(?=\w)", "", example.partition("# Optional")[2].partition("\n")[2])
    )
    assert Settings().model_dump() == defaults


def build_first_stage(dockerfile, root):
    """Follows its COPY, ENV and RUN lines under `root`, and gives the environment that they leave.

    The source has Windows' line ends, and each step sees only what has been copied by then.
    """
    uv = require(os.environ.get("UV") or shutil.which("uv"), "uv is not installed")
    # Like an image's Python, this one has pip and none of the project's packages.
    subprocess.run([sys.executable, "-m", "venv", root / "python"], check=True)
    environment = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    environment["PATH"] = f"{root / 'python' / 'bin'}:{os.environ['PATH']}"
    environment["UV_CACHE_DIR"] = subprocess.check_output([uv, "cache", "dir"], text=True).strip()
    context = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.M)
    source = root / "source"
    source.mkdir()

    def copy(origin, target):
        content = Path(origin).read_bytes()
        is_text = Path(origin).suffix in ("", ".py", ".toml", ".lock", ".md")
        Path(target).write_bytes(content.replace(b"\n", b"\r\n") if is_text else content)

    stage = dockerfile.read_text().replace("\\\n", "").split("\nFROM ")[1]
    stage = re.sub(r"(?<=[ =])(?=/opt/|/models)", str(root), stage)
    for instruction, words in re.findall(r"^(COPY|ENV|RUN) (?!useradd)(.*)", stage, re.M):
        if instruction == "ENV":
            pairs = words.replace("$PATH", environment["PATH"]).replace("UV_NO_CACHE=1", "")
            environment |= dict(pair.split("=", 1) for pair in shlex.split(pairs))
        elif instruction == "RUN":
            subprocess.run(words, shell=True, cwd=source, env=environment, check=True)
        elif words == ". .":
            assert any(root.glob("opt/venv/lib/*/site-packages/numpy")), "dependencies come first"
            for name in context:
                if (ROOT / name).is_dir():
                    ignore = shutil.ignore_patterns("__pycache__")
                    shutil.copytree(ROOT / name, source / name, ignore=ignore, copy_function=copy)
                else:
                    copy(ROOT / name, source / name)
        else:
            for name in words.split()[:-1]:
                copy(ROOT / name, source / name)
    shutil.rmtree(source)
    return environment


@pytest.mark.parametrize(
    ("folder", "modules"),
    [
        (
            "stream",
            "rejoinder_stream.kafka.worker, rejoinder_stream.sources.live.ingestor, psycopg",
        ),
        ("dashboard", "rejoinder_dashboard.server, rejoinder_dashboard.app, psycopg"),
        ("inference", "rejoinder_inference.triton.wire"),
    ],
    ids=["stream", "dashboard", "inference"],
)
def test_each_dockerfiles_steps_work_in_a_clean_environment(tmp_path, folder, modules):
    environment = build_first_stage(ROOT / folder / "Dockerfile", tmp_path)
    venv = tmp_path / "opt" / "venv"

    def run(program, *arguments):
        command = [venv / "bin" / program, *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    for package in ("rejoinder_training", "pandas/io/clipboard"):  # which nothing has imported
        assert any(venv.glob(f"lib/*/site-packages/{package}/__pycache__/*.pyc"))
    imported = run("python", "-c", f"import {modules}")
    assert imported.returncode == 0, imported.stderr
    assert not any(venv.glob("lib/*/site-packages/torch"))
    if folder == "inference":
        assert any((tmp_path / "models").glob("*/config.pbtxt"))
    else:
        assert run("rejoinder", "migrate").returncode == 0
        lacking = run("rejoinder", "worker").stderr
        assert ("Kafka's address" if folder == "stream" else "needs the `stack` extra") in lacking
    shutil.rmtree(venv)
