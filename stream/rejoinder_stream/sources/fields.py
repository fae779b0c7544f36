"""Checks and repairs the fields of one record from outside."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from rejoinder.pseudonyms import Pseudonyms
from rejoinder.text import storable

MAX_TEXT_CHARACTERS = 100_000  # Reddit allows 40,000

_LAST_EPOCH = 4_102_444_800  # the year 2100
_NAME = re.compile(r"(?!t[13]_$)[^\s\x00-\x1f\x7f-\x9f\ud800-\udfff]{1,128}")
_DELETED = re.compile(r"\[\s*(deleted|removed)( by [\w ]+?)?\s*\]", re.IGNORECASE)
_BOT_NAME = re.compile(r"AutoModerator|.*(-ModTeam|[a-z0-9]Bot|[-_][Bb]ot|[-_]BOT)")
_BOT_FOOTER = re.compile(r"I am a bot, and this action was performed automatically")


class UnreadableError(Exception):
    """The message is the cause. It never quotes the record, since it is stored."""


class Fields:
    """Where several keys are given, the first that the record has is read."""

    def __init__(self, record: object) -> None:
        if not isinstance(record, Mapping):
            raise UnreadableError("not a JSON object")
        self._record = record

    def __contains__(self, key: str) -> bool:
        return key in self._record

    def get(self, *keys: str) -> Any:
        return next((v for key in keys if (v := self._record.get(key)) is not None), None)

    def required(self, *keys: str) -> Any:
        if (value := self.get(*keys)) is None:
            raise UnreadableError(f"{keys[0]} is missing")
        return value

    def nested(self, key: str) -> "Fields":
        value = self.get(key)
        return Fields(value if isinstance(value, Mapping) else {})

    def name(self, *keys: str) -> str:
        value = self.required(*keys)
        if type(value) not in (str, int) or not _NAME.fullmatch(str(value).strip()):
            raise UnreadableError(f"{keys[0]} is not a name or an id")
        return str(value).strip()

    def text(self, *keys: str) -> str:
        value = self.get(*keys)
        if not isinstance(value, str | None):
            raise UnreadableError(f"{keys[0]} is not text")
        if len(value or "") > MAX_TEXT_CHARACTERS:
            raise UnreadableError(f"{keys[0]} is longer than {MAX_TEXT_CHARACTERS:,} characters")
        return storable(value or "").strip()

    def time(self, *keys: str) -> datetime:
        if not (seconds := _epoch(self.required(*keys))):
            raise UnreadableError(f"{keys[0]} is not a time in seconds since 1970")
        return datetime.fromtimestamp(seconds, UTC)

    def epoch(self, *keys: str) -> int:
        """0 where unknown. Old dumps say only `true` for an edit, which counts as 1."""
        value = self.get(*keys)
        return 1 if value is True else _epoch(value)


def _epoch(value: Any) -> int:
    try:
        seconds = 0 if isinstance(value, bool) else int(float(value))
    except (TypeError, ValueError, OverflowError):
        return 0
    return seconds if 0 < seconds < _LAST_EPOCH else 0


def unless_deleted(text: str) -> str | None:
    return None if _DELETED.fullmatch(text) else text


def says_removed(text: str) -> bool:
    return unless_deleted(text) is None and "removed" in text.lower()


def pseudonym(author: str, body: str | None, pseudonyms: Pseudonyms) -> str | None:
    is_known = body is not None and unless_deleted(author)
    return pseudonyms.of(author) if is_known else None


def is_from_bot(author: str, body: str | None) -> bool:
    return bool(_BOT_NAME.fullmatch(author) or _BOT_FOOTER.search(body or ""))
