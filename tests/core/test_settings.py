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


@pytest.mark.parametrize("place", ["environment", "file"])
@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("REJOINDER_DASHBOARD_PASWORD", "mean REJOINDER_DASHBOARD_PASSWORD?"),
        ("REJOINER_DASHBOARD_PASSWORD", "mean REJOINDER_DASHBOARD_PASSWORD?"),
        ("rejoinder_webhook", "mean REJOINDER_WEBHOOK_URL?"),
        ("REJOINDER_DASHBOARD_PORT", "mean DASHBOARD_PORT?"),
        ("REJOINDER_XYZZY", "reference.md lists them."),
    ],
)
def test_a_mistyped_name_is_refused_with_the_right_one(tmp_path, monkeypatch, place, name, remedy):
    if place == "file":
        (tmp_path / ".env").write_text(f"{name}=hunter2\n")
    else:
        monkeypatch.setenv(name, "hunter2")
    with pytest.raises(RejoinderError, match=f"^{name} is not a setting") as raised:
        load_settings()
    assert str(raised.value).endswith(remedy)


@pytest.mark.parametrize(
    "line",
    ["REJOINDER_DB hunter2", 'REJOINDER_DB="hunter2', "REJOINDER_DB:hunter2=", "hunter2"],
)
def test_a_broken_line_is_refused_by_its_number_and_not_shown(tmp_path, line):
    (tmp_path / ".env").write_text(f"# A note\nWORKERS=2\n\n{line}\n")
    with pytest.raises(RejoinderError, match=r"Line 4 of \.env") as raised:
        load_settings()
    assert "hunter2" not in str(raised.value)


def test_the_names_of_compose_and_kubernetes_are_left_alone(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("export POSTGRES_PASSWORD='a b'\nrejoinder_db=x.db # mine\n")
    monkeypatch.setenv("REJOINDER_DASHBOARD_PORT", "tcp://127.0.0.1:8501")
    monkeypatch.setenv("REJOINDER_DASHBOARD_PORT_8501_TCP_PROTO", "tcp")
    monkeypatch.setenv("REJOINDER_SERVICE_HOST", "127.0.0.1")
    assert load_settings().db == "x.db"
