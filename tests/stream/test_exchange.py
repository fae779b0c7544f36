import pytest

from rejoinder.errors import RejoinderError
from rejoinder_stream.sources.files.exchange import parse_exchange


@pytest.mark.parametrize(
    ("pasted", "expected"),
    [
        ("One.\n\nStill one.\n---\nTwo.", [(None, "One.\n\nStill one."), (None, "Two.")]),
        ("One.\r\n\r\nTwo.\r\n", [(None, "One."), (None, "Two.")]),
        ("One.\n\n> One.\n\nTwo.", [(None, "One."), (None, "> One.\n\nTwo.")]),
        ("ann: One.\nbo: Two.", [("ann", "One."), ("bo", "Two.")]),
        ("One.\nEdit: two.", [(None, "One."), (None, "Edit: two.")]),
    ],
)
def test_an_exchange_is_split_as_it_was_pasted(pasted, expected):
    turns = parse_exchange(pasted)
    assert [(turn.speaker, turn.text) for turn in turns] == expected
    assert [turn.parent for turn in turns] == [None, 0]


def test_an_empty_exchange_is_refused():
    with pytest.raises(RejoinderError, match="empty"):
        parse_exchange(" \n---\n")
