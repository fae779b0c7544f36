import re
from pathlib import Path

import pytest

from rejoinder_stream.sources.live import forums
from tests.services.forum import StandInForum
from tests.stream.live.following import tagged

PAGE = Path(__file__).parents[3] / "docs" / "adding-a-source.md"


@pytest.fixture
def forum(clock):
    with StandInForum(clock) as stand_in:
        yield stand_in


def test_the_source_in_the_docs_works(forum, start, clock, monkeypatch):
    (program,) = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S)
    exec(program, names := {})
    monkeypatch.setattr(forums, "_SELF_HOSTED", [(lambda api: True, names["Board"])])
    common = {"author": "mabel", "at": clock.time(), "text": "Yes."}
    replies = {
        "/comments": {"comments": [common | {"id": 2, "thread": 1}]},
        "/posts/1": {"post": common | {"id": 1, "title": "A bridge?"}},
    }
    forum.answer = lambda request: (200, replies[request.path], {})
    start(addresses=[forum.url])(10)
    assert tagged()["Yes."]["context_complete"]
