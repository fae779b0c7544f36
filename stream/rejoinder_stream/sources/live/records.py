"""Two kinds of field that forums' APIs have, beyond those that `Fields` reads."""

from rejoinder_stream.sources.fields import Fields, UnreadableError


def number(record: Fields, key: str) -> str:
    """An id of digits alone, which is safe to put in the path of a request or a link."""
    if not ((id_ := record.name(key)).isascii() and id_.isdecimal() and len(id_) <= 18):
        raise UnreadableError(f"{key} is not a number")
    return id_


def seconds(record: Fields, *keys: str) -> int:
    """A time that may be absent, in epoch seconds; 0 where it is."""
    return int(record.time(*keys).timestamp()) if record.get(*keys) else 0
