import pytest

from rejoinder.errors import RejoinderError
from rejoinder.pseudonyms import Pseudonyms
from rejoinder.settings import load_settings


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path, monkeypatch):
    (tmp_path / ".env").write_bytes(b"\xef\xbb\xbfREJOINDER_DB=file.db\r\nOTHER=1\r\n")
    assert load_settings(db=None).db == "file.db"
    monkeypatch.setenv("REJOINDER_DB", "variable.db")
    assert load_settings().db == "variable.db"
    assert load_settings(db="flag.db").db == "flag.db"


def test_a_weak_secret_is_refused_without_being_shown(monkeypatch):
    monkeypatch.setenv("REJOINDER_SECRET", "hunter2")
    with pytest.raises(RejoinderError, match="REJOINDER_SECRET") as raised:
        load_settings()
    assert "hunter2" not in str(raised.value)


def test_without_a_secret_a_private_one_is_made_once(tmp_path, monkeypatch):
    given = Pseudonyms.from_settings(load_settings())
    monkeypatch.delenv("REJOINDER_SECRET")
    monkeypatch.setattr("rejoinder.pseudonyms.user_config_path", lambda *_, **__: tmp_path)
    first, second = (Pseudonyms.from_settings(load_settings()) for _ in range(2))
    assert first.of("ada") == second.of("Ada") != given.of("ada")
    assert (tmp_path / "secret").stat().st_mode & 0o077 == 0
