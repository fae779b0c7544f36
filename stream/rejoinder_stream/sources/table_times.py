"""Times as tables spell them."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

from rejoinder_stream.sources.fields import FIRST_FORUM, Fields, UnreadableError

_NUMBER = re.compile(r"[\d.]+")
_TWO_NUMBERS_FIRST = re.compile(r"(\d{1,2})[./-](\d{1,2})[./-]\d{2}")
_LONGEST = 60
_MONTHS = 12
# A part that a text leaves out is taken from the default, so two defaults show that it is missing.
_DEFAULTS = datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC)


class Times:
    """Shown a whole column first, it can tell whether 01/02 is in January or in February."""

    def __init__(self) -> None:
        self._day_first: set[bool] = set()
        self._in_doubt = False

    def note(self, text: str) -> None:
        if match := _TWO_NUMBERS_FIRST.match(text):
            first, second = map(int, match.groups())
            self._in_doubt |= first != second
            if (first > _MONTHS) != (second > _MONTHS):
                self._day_first.add(first > _MONTHS)

    def require_one_order(self) -> None:
        if self._in_doubt and len(self._day_first) != 1:
            raise UnreadableError(
                "its dates could be day first or month first; write them as 2024-01-31 18:00"
            )

    def read(self, text: str) -> datetime:
        if _NUMBER.fullmatch(text) and not _TWO_NUMBERS_FIRST.match(text):
            moment = Fields({"the time": text}).time("the time")
            if moment.timestamp() >= FIRST_FORUM:
                return moment
        elif spelled := self._spelled(text):
            return Fields({"the time": spelled.isoformat()}).time("the time")
        raise UnreadableError("the time is not one since 1970, nor like 2024-01-31 18:00")

    def _spelled(self, text: str) -> datetime | None:
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        day_first = True in self._day_first and bool(_TWO_NUMBERS_FIRST.match(text))
        # The warning is for a zone such as EST, which would be taken for UTC.
        with (
            warnings.catch_warnings(action="error"),
            suppress(ValueError, ArithmeticError, Warning),
        ):
            if len(text) <= _LONGEST:
                one, other = (parser.parse(text, default=d, dayfirst=day_first) for d in _DEFAULTS)
                return one if one == other else None
        return None
