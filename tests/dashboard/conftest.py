import pytest

from tests.dashboard.visiting import forget_store
from tests.invented import AsWritten, feed


@pytest.fixture
def fill(tmp_path, monkeypatch):
    """Tags posts as they are written, into the store that the dashboard shows."""

    def fill_store(posts, db=tmp_path / "store.db", tagger=None):
        feed(str(db), list(posts), tagger=tagger or AsWritten())
        monkeypatch.setenv("REJOINDER_DB", str(db))
        forget_store()
        return str(db)

    return fill_store
