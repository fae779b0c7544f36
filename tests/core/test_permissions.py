import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from alembic import command

import rejoinder
from rejoinder.store.writer import Store
from tests.invented import comment, feed, submission

NOBODY = 65534


@pytest.fixture(autouse=True)
def _usual_umask():
    previous = os.umask(0o022)
    yield
    os.umask(previous)


def open_to_others(folder):
    return [path.name for path in folder.rglob("*") if path.stat().st_mode & 0o077]


def test_a_store_its_log_and_its_exports_are_their_owners_alone(run, tmp_path):
    with Store("rejoinder.db"):
        feed("rejoinder.db", [submission(), comment("a")])
        for arguments in (["a.csv"], ["a.parquet"], ["corpus", "--format", "convokit"]):
            assert run("export", *arguments).status == 0
        made = {path.name for path in tmp_path.rglob("*")}
        assert {"rejoinder.db-wal", "a.csv.manifest.json", "utterances.jsonl"} <= made
        assert open_to_others(tmp_path) == []


def test_an_upgrade_closes_an_older_store_once_and_then_leaves_it_to_its_owner(run, monkeypatch):
    store, upgrade = Path("rejoinder.db"), command.upgrade
    with monkeypatch.context() as older_release:
        older_release.setattr(command, "upgrade", lambda config, _: upgrade(config, "0005"))
        run("migrate")
    for expected in (0o600, 0o644):
        store.chmod(0o644)
        assert run("migrate").status == 0
        assert store.stat().st_mode & 0o777 == expected


def test_an_empty_secret_file_is_refused(run, monkeypatch, tmp_path):
    monkeypatch.delenv("REJOINDER_SECRET")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "rejoinder").mkdir()
    (tmp_path / "rejoinder" / "secret").write_text("\n")
    feed("rejoinder.db", [comment("a")])
    assert "secret is empty" in run("purge", "--author", "ann").error


@contextmanager
def unable_to_write(folder):
    """Permissions do not bind root, so root becomes another user meanwhile."""
    is_root = os.getuid() == 0
    for path in (folder, *folder.iterdir()):
        path.chmod(0o555 if path.is_dir() else 0o644)
    if is_root:
        os.setresuid(NOBODY, NOBODY, 0)
    try:
        yield
    finally:
        if is_root:
            os.setresuid(0, 0, 0)
        folder.chmod(0o700)


@pytest.mark.parametrize(
    "copied", [["s.db"], ["s.db", "s.db-wal"], ["s.db", "s.db-wal", "s.db-shm"]]
)
def test_a_store_in_a_read_only_folder_is_read_whole(tmp_path, copied):
    def count(reader):
        return reader.query("SELECT count(*) AS n FROM tagged_comments")["n"][0]

    feed("s.db", [submission(), comment("a")])
    with tempfile.TemporaryDirectory() as name, Store("s.db"), rejoinder.open("s.db") as original:
        folder = Path(name)
        if "s.db-wal" in copied:
            feed("s.db", [comment("b")])  # this one is in the log alone
        expected = count(original)
        for file in copied:
            shutil.copy(tmp_path / file, folder)
        with unable_to_write(folder), rejoinder.open(folder / "s.db") as reader:
            assert count(reader) == expected
        assert sorted(path.name for path in folder.iterdir()) == sorted(copied)
