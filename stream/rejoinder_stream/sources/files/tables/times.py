"""Times as tables spell them."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

from rejoinder_stream.sources.fields import Fields, UnreadableError

_NUMBER = re.compile(r"\d+([.,]\d*)?")
_COMPACT = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{4}|\d{6})?")  # 202401311800
_TWO_NUMBERS_FIRST = re.compile(r"(?<![\d./:-])(\d{1,2})([./-])(\d{1,2})[./-]\d{2}")
# dateutil reads GMT+1 as POSIX does, as an hour behind. JavaScript adds the zone's name after it.
_AROUND_AN_OFFSET = re.compile(r"(GMT|UTC)(?=[+-]\d)|\([a-z ]+\)$", re.IGNORECASE)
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
        if match := _TWO_NUMBERS_FIRST.search(text):
            first, second = int(match[1]), int(match[3])
            self._in_doubt |= first != second and match[2] != "."  # dots mean day first
            if (first > _MONTHS) != (second > _MONTHS):
                self._day_first.add(first > _MONTHS)

    def require_one_order(self) -> None:
        if len(self._day_first) > 1 or (self._in_doubt and not self._day_first):
            raise UnreadableError(
                "its dates could be day first or month first; write them as 2024-01-31 18:00"
            )

    def read(self, text: str) -> datetime:
        if _NUMBER.fullmatch(text) and not _COMPACT.fullmatch(text):
            plain: str | None = text.replace(",", ".")
        else:
            plain = spelled.isoformat() if (spelled := self._spelled(text)) else None
        try:
            return Fields({"time": plain}).time("time")
        except UnreadableError:
            raise UnreadableError(
                "the time is not one since 1970, nor like 2024-01-31 18:00; "
                "--column time= reads the table without times"
            ) from None

    def _spelled(self, text: str) -> datetime | None:
        with suppress(ValueError):
            if not text.isdigit():  # it would take the first digit of the hour for a separator
                return datetime.fromisoformat(text)
        text = _AROUND_AN_OFFSET.sub("", text)
        day_first = False not in self._day_first and bool(_TWO_NUMBERS_FIRST.search(text))
        # The warning is for a zone such as EST, which would be taken for UTC.
        with (
            warnings.catch_warnings(action="error"),
            suppress(ValueError, ArithmeticError, Warning),
        ):
            if len(text) <= _LONGEST:
                one, other = (parser.parse(text, default=d, dayfirst=day_first) for d in _DEFAULTS)
                return one if one == other else None
        return None
