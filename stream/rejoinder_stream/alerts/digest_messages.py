"""A digest as Markdown, and as a message for Slack, Discord or a program."""

from html import escape
from typing import Any

import msgspec

from rejoinder.analysis.digest import Digest, Line
from rejoinder_stream.alerts.escaping import escaped, inert, quoted

_TITLE = 80
_SLACK_SECTION, _DISCORD_EMBED, _DISCORD_MESSAGE = 3000, 4096, 5700  # their limits, less a title


def digest_as_markdown(digest: Digest) -> str:
    return "\n\n".join([f"# {escaped(inert(digest.heading, 250))}", *_sections(digest, "## {}")])


def _sections(digest: Digest, heading: str) -> list[str]:
    def spelled(line: Line) -> str:
        if line.title is None:
            return f"{line.text}\n"
        title = escaped(inert(line.title, _TITLE))
        return f"- {f'[{title}]({quoted(line.url)})' if line.url else title}: {line.text}"

    return [
        "\n".join([heading.format(section.heading), "", *map(spelled, section.lines)]).strip()
        for section in digest.sections
    ]


def _slack_digest(digest: Digest) -> dict[str, Any]:
    def spelled(line: Line) -> str:
        if line.title is None:
            return line.text
        title = escape(inert(line.title, _TITLE), quote=False)
        link = line.url and f"<{escape(quoted(line.url), quote=False)}|{title}>"
        return f"• {link or title}: {line.text}"

    heading = escape(inert(digest.heading, 250), quote=False)
    texts = ["\n".join([f"*{s.heading}*", *map(spelled, s.lines)]) for s in digest.sections]
    blocks = [{"type": "plain_text", "text": heading, "emoji": False}]
    blocks += [
        {"type": "mrkdwn", "text": _cut(text, _SLACK_SECTION), "verbatim": True} for text in texts
    ]
    sections = [{"type": "section", "text": block} for block in blocks]
    return {"text": heading, "blocks": sections, "unfurl_links": False}


def _discord_digest(digest: Digest) -> dict[str, Any]:
    # Where every measure has changed, one embed would not hold the threads behind them all.
    sections = _sections(digest, "**{}**")
    room = _DISCORD_MESSAGE // len(sections)
    embeds = [{"description": _cut(section, min(room, _DISCORD_EMBED))} for section in sections]
    embeds[0]["title"] = inert(digest.heading, 120)
    return {"embeds": embeds, "allowed_mentions": {"parse": []}}


def _json_digest(digest: Digest) -> dict[str, Any]:
    whole: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(digest))
    for line in (line for section in whole["sections"] for line in section["lines"]):
        line["title"] = line["title"] and inert(line["title"], _TITLE)
    return {"kind": "digest", **whole, "markdown": digest_as_markdown(digest)}


def _cut(text: str, most: int) -> str:
    """Keeps whole lines, since half a link would be markup."""
    return text if len(text) <= most else text[: most - 2].rpartition("\n")[0] + "\n…"


DIGEST_PAYLOADS = {"slack": _slack_digest, "discord": _discord_digest, "json": _json_digest}
