"""A short number by which a text is known again, without the text being kept."""

from zlib import crc32


def fingerprint(text: str) -> int:
    """Hashes a text apart from its white space, which a file may not keep as it was."""
    return crc32(" ".join(text.split()).encode(errors="replace"))
