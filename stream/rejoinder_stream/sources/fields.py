"""Checks and repairs the fields of one record from outside."""

import re
from datetime import UTC, datetime
from typing import Any

from rejoinder.domain.text import storable

MAX_TEXT_CHARACTERS = 100_000  # Reddit allows 40,000

_FIRST_FORUM = 100_000_000  # 1973: a smaller number is in some other unit
_LAST_EPOCH = 4_102_444_800  # the year 2100
_NAME = re.compile(r"(?!t[13]_$)[^\s\x00-\x1f\x7f-\x9f\ud800-\udfff]{1,128}")


class UnreadableError(Exception):
    """The message is the cause. It never quotes the record, since it is stored."""


class Fields:
    """Reads a record's values by kind. Of several keys, the first that it has is read."""

    def __init__(self, record: object) -> None:
        if not isinstance(record, dict):
            raise UnreadableError("not a JSON object")
        self._record = record

    def __contains__(self, key: str) -> bool:
        return key in self._record

    def get(self, *keys: str) -> Any:
        for key in keys:
            if (value := self._record.get(key)) is not None:
                return value
        return None

    def required(self, *keys: str) -> Any:
        if (value := self.get(*keys)) is None:
            raise UnreadableError(f"{keys[0]} is missing")
        return value

    def nested(self, key: str) -> "Fields":
        value = self.get(key)
        return Fields(value if isinstance(value, dict) else {})

    def name(self, *keys: str) -> str:
        value = self.required(*keys)
        if type(value) not in (str, int) or not is_name(name := str(value).strip()):
            raise UnreadableError(f"{keys[0]} is not a name or an id")
        return name

    def text(self, *keys: str) -> str:
        if (value := self.get(*keys)) is None:
            return ""
        if not isinstance(value, str):
            raise UnreadableError(f"{keys[0]} is not text")
        if len(value) > MAX_TEXT_CHARACTERS:
            raise UnreadableError(f"{keys[0]} is longer than {MAX_TEXT_CHARACTERS:,} characters")
        return storable(value).strip()

    def time(self, *keys: str) -> datetime:
        value = self.required(*keys)
        if (seconds := _epoch(value) or _iso(value)) < _FIRST_FORUM:
            raise UnreadableError(f"{keys[0]} is neither an ISO time nor one since 1970")
        return datetime.fromtimestamp(seconds, UTC)

    def epoch(self, *keys: str) -> int:
        """Gives seconds since 1970, or 0. Old dumps say only `true` for an edit, which gives 1."""
        value = self.get(*keys)
        return 1 if value is True else _epoch(value) if value else 0


def _epoch(value: Any) -> int:
    try:
        seconds = 0 if isinstance(value, bool) else int(float(value))
    except (TypeError, ValueError, OverflowError):
        return 0
    if seconds >= _LAST_EPOCH:  # in milli-, micro- or nanoseconds
        plausible = range(_FIRST_FORUM, _LAST_EPOCH)
        return next((seconds // n for n in (10**3, 10**6, 10**9) if seconds // n in plausible), 0)
    return max(seconds, 0)


def _iso(value: Any) -> int:
    try:
        moment = datetime.fromisoformat(value.strip())
    except (AttributeError, ValueError):
        return 0
    seconds = int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return seconds if 0 < seconds < _LAST_EPOCH else 0


def is_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None
