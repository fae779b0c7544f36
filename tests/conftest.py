import os
import shutil
import sys
from dataclasses import dataclass
from itertools import count

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import expect, sync_playwright

from rejoinder_cli.app import main
from tests.invented import SECRET
from tests.services import postgres as postgres_service
from tests.services.processes import require

# Tests run side by side, and torch's idle threads would spin on each other's cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The slowest file starts first, so that the other worker is not left waiting for it."""
    items.sort(key=lambda item: item.path.name != "test_end_to_end.py")


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory):
    """No test sees the developer's settings or secret."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("REJOINDER_")]:
            patch.delenv(name)
        patch.setenv("REJOINDER_SECRET", SECRET)
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def postgres():
    programs = require(postgres_service.find_programs(), postgres_service.REMEDY)
    with postgres_service.Postgres(programs) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def new_db(request, tmp_path):
    """Makes empty databases, of each kind in turn."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").new_database
    numbers = count()
    return lambda: str(tmp_path / f"store{next(numbers)}.db")


@pytest.fixture
def db(new_db):
    return new_db()


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def error(self):
        """The one line that a user's mistake gets."""
        assert self.status == 1
        (line,) = self.err.splitlines()
        return line


@pytest.fixture
def run(monkeypatch, capfd):
    """Runs the command line in this process, which spares each test the import of torch."""

    def run_command(*arguments):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["rejoinder", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Outcome(ended.value.code or 0, *capfd.readouterr())

    return run_command


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    from tests.tiny_model import save_tiny_backbone

    return save_tiny_backbone(tmp_path_factory.mktemp("backbone"))


@pytest.fixture
def browser():
    """One for each test, since Playwright holds the thread's event loop while it is open."""
    program = require(shutil.which("chromium"), "Chromium is not installed, or not on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        expect.set_options(timeout=60_000)
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 1500}) as context:
        context.set_default_timeout(60_000)
        yield context.new_page()
