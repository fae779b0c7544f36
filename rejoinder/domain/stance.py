"""A comment's position on the claim that its thread's title makes."""

import re
from typing import Literal, NamedTuple, get_args

from rejoinder.domain.text import normalise

Stance = Literal["for", "against", "other", "irrelevant"]
STANCES: tuple[Stance, ...] = get_args(Stance)
ON_TOPIC = STANCES[:3]

# r/changemyview's marker, which is no part of the claim.
_MARKER = re.compile(r"^\W*cmv\b[\s:;,.\])–—-]*|[\s,;:(\[–—-]*\bcmv\W*$", re.IGNORECASE)


class Position(NamedTuple):
    stance: Stance  # where the writer stands
    premise: Stance  # which side the comment gives a reason for


IRRELEVANT = Position("irrelevant", "irrelevant")


def claim_of(title: str) -> str:
    return _MARKER.sub("", normalise(title).text)


def invites_dissent(title: str) -> bool:
    """Under such a title, a top-level comment must disagree."""
    return bool(_MARKER.search(title))
