"""Two kinds of field that forums' APIs have, beyond those that `Fields` reads."""

from rejoinder_stream.sources.fields import Fields, UnreadableError


def number(record: Fields, key: str) -> str:
    """Reads an id of digits alone, which is safe to put in the path of a request or a link."""
    if not ((id_ := record.name(key)).isascii() and id_.isdecimal() and len(id_) <= 18):
        raise UnreadableError(f"{key} is not a number")
    return id_


def seconds(record: Fields, *keys: str) -> int:
    """Reads a time as epoch seconds, and gives 0 where there is none."""
    return int(record.time(*keys).timestamp()) if record.get(*keys) else 0
