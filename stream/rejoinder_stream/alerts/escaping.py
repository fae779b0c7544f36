"""Keeps users' text from pinging, linking or formatting anything in a message."""

import re
from urllib.parse import quote

# A space of no width breaks up a mention or an address, whatever the receiver makes of the text.
_ACTIVE = re.compile(r"[@<#]|:(?=//)|\.(?=\w)")
_DISCORD_MARKUP = re.compile(r"[\\*_~`|>\[\]()-]")


def inert(text: str, most: int) -> str:
    line = " ".join(text.split())
    return _ACTIVE.sub("\\g<0>\u200b", line[:most] + "…" * (len(line) > most))


def quoted(url: str) -> str:
    return quote(url, safe="%/:?#@&=+,;")  # a bracket would end a Markdown link early


def escaped(line: str) -> str:
    return _DISCORD_MARKUP.sub(r"\\\g<0>", line)
