"""An alert or a digest for Slack, Discord or a program. No text in it can ping or link."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from html import escape
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

import msgspec
import requests

from rejoinder.domain.abuse import AbuseKind
from rejoinder.domain.alerts import Kind, label
from rejoinder.errors import OutageError
from rejoinder.settings import Settings

if TYPE_CHECKING:
    from rejoinder.analysis.digest import Digest, Line

_SECONDS = 10
# The address or the message is refused. Discord restricts senders that try such a request again.
_FINAL = set(range(400, 500)) - {408, 425, 429}
_EXCERPT, _TITLE, _DIGEST_TITLE = 280, 150, 80
_SLACK_SECTION, _DISCORD_EMBED, _DISCORD_MESSAGE = 3000, 4096, 5700  # their limits, less a title
_FORMAT_BY_HOST = {
    "hooks.slack.com": "slack",
    "discord.com": "discord",
    "discordapp.com": "discord",
}
# A space of no width breaks up a mention or an address, whatever the receiver makes of the text.
_ACTIVE = re.compile(r"[@<#]|:(?=//)|\.(?=\w)")
_DISCORD_MARKUP = re.compile(r"[\\*_~`|>\[\]()-]")


@dataclass(frozen=True, slots=True)
class Announcement:
    subreddit: str
    thread_id: str
    comment_id: str
    title: str
    excerpt: str
    risk: float | None
    reasons: Sequence[str]
    url: str | None
    dashboard_url: str | None
    abuse: AbuseKind | None = None
    abuse_score: float | None = None


class WebhookError(OutageError):
    def __init__(self, cause: str, retry_after: float | None = 0) -> None:
        """`retry_after` is the least wait in seconds, or None where no retry would help."""
        super().__init__(f"The webhook {cause}. Check REJOINDER_WEBHOOK_URL.")
        self.retry_after = retry_after


class Webhook:
    def __init__(self, url: str, form: str | None) -> None:
        self._url = url
        host = urlsplit(url).hostname or ""
        known = (form for name, form in _FORMAT_BY_HOST.items() if f".{host}".endswith(f".{name}"))
        self._form = form or next(known, "json")

    @classmethod
    def of(cls, settings: Settings) -> "Webhook | None":
        url = settings.webhook_url
        return cls(str(url.get_secret_value()), settings.webhook_format) if url else None

    def send(self, announcement: Announcement) -> None:
        self._post(_PAYLOADS[self._form](announcement))

    def send_digest(self, digest: "Digest") -> None:
        self._post(_DIGEST_PAYLOADS[self._form](digest))

    def _post(self, payload: dict[str, Any]) -> None:
        # The URL is a secret, and the library's own errors quote it.
        try:
            with requests.post(
                self._url,
                json=payload,
                timeout=_SECONDS,
                allow_redirects=False,
                stream=True,
            ) as answer:
                status, wait = answer.status_code, answer.headers.get("Retry-After", "")
        except requests.RequestException as error:
            raise WebhookError(f"could not be reached ({type(error).__name__})") from None
        if status not in range(200, 300):
            seconds = float(wait) if re.fullmatch(r"\d{1,4}(\.\d+)?", wait) else 0
            raise WebhookError(f"answered {status}", None if status in _FINAL else seconds)


def _inert(text: str, most: int) -> str:
    line = " ".join(text.split())
    return _ACTIVE.sub("\\g<0>\u200b", line[:most] + "…" * (len(line) > most))


def _lines(a: Announcement) -> tuple[str, str, str]:
    reasons = f": {', '.join(a.reasons)}" if a.reasons else ""
    heading = f"{label(None)}: a branch in {a.subreddit} may be turning into a quarrel{reasons}"
    if a.abuse:
        heading = f"{label(a.abuse)}, in a comment in {a.subreddit}"
    return _inert(heading, 250), _inert(a.title, _TITLE), f"“{_inert(a.excerpt, _EXCERPT)}”"


def _links(a: Announcement) -> dict[str, str]:
    links = {"Open the comment": a.url, "Open the alert": a.dashboard_url}
    return {words: _quoted(url) for words, url in links.items() if url}


def _quoted(url: str) -> str:
    return quote(url, safe="%/:?#@&=+,;")  # a bracket would end a Markdown link early


def _escaped(line: str) -> str:
    return _DISCORD_MARKUP.sub(r"\\\g<0>", line)


def _slack(a: Announcement) -> dict[str, Any]:
    lines = [escape(line, quote=False) for line in _lines(a) if line]
    links = " · ".join(f"<{escape(url, quote=False)}|{words}>" for words, url in _links(a).items())
    return {
        "text": lines[0],
        "blocks": [
            {
                "type": "section",
                "text": {"type": "plain_text", "text": "\n".join(lines), "emoji": False},
            },
            {"type": "section", "text": {"type": "mrkdwn", "text": links or " ", "verbatim": True}},
        ],
        "unfurl_links": False,
    }


def _discord(a: Announcement) -> dict[str, Any]:
    lines = [_escaped(line) for line in _lines(a) if line]
    links = " · ".join(f"[{words}]({url})" for words, url in _links(a).items())
    return {
        "embeds": [{"description": "\n".join([*lines, links])}],
        "allowed_mentions": {"parse": []},
    }


def _json(a: Announcement) -> dict[str, Any]:
    texts = {"title": _inert(a.title, _TITLE), "excerpt": _inert(a.excerpt, _EXCERPT)}
    # Receivers from before there were other sites read the link by this name.
    return {"kind": Kind.of(a.abuse), **asdict(a), **texts, "reddit_url": a.url}


def digest_as_markdown(digest: "Digest") -> str:
    return "\n\n".join([f"# {_escaped(_inert(digest.heading, 250))}", *_sections(digest, "## {}")])


def _sections(digest: "Digest", heading: str) -> list[str]:
    def spelled(line: "Line") -> str:
        if line.title is None:
            return f"{line.text}\n"
        title = _escaped(_inert(line.title, _DIGEST_TITLE))
        return f"- {f'[{title}]({_quoted(line.url)})' if line.url else title}: {line.text}"

    return [
        "\n".join([heading.format(section.heading), "", *map(spelled, section.lines)]).strip()
        for section in digest.sections
    ]


def _slack_digest(digest: "Digest") -> dict[str, Any]:
    def spelled(line: "Line") -> str:
        if line.title is None:
            return line.text
        title = escape(_inert(line.title, _DIGEST_TITLE), quote=False)
        link = line.url and f"<{escape(_quoted(line.url), quote=False)}|{title}>"
        return f"• {link or title}: {line.text}"

    heading = escape(_inert(digest.heading, 250), quote=False)
    texts = ["\n".join([f"*{s.heading}*", *map(spelled, s.lines)]) for s in digest.sections]
    blocks = [{"type": "plain_text", "text": heading, "emoji": False}]
    blocks += [
        {"type": "mrkdwn", "text": _cut(text, _SLACK_SECTION), "verbatim": True} for text in texts
    ]
    sections = [{"type": "section", "text": block} for block in blocks]
    return {"text": heading, "blocks": sections, "unfurl_links": False}


def _discord_digest(digest: "Digest") -> dict[str, Any]:
    # Where every measure has changed, one embed would not hold the threads behind them all.
    sections = _sections(digest, "**{}**")
    room = _DISCORD_MESSAGE // len(sections)
    embeds = [{"description": _cut(section, min(room, _DISCORD_EMBED))} for section in sections]
    embeds[0]["title"] = _inert(digest.heading, 120)
    return {"embeds": embeds, "allowed_mentions": {"parse": []}}


def _json_digest(digest: "Digest") -> dict[str, Any]:
    whole: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(digest))
    for line in (line for section in whole["sections"] for line in section["lines"]):
        line["title"] = line["title"] and _inert(line["title"], _TITLE)
    return {"kind": "digest", **whole, "markdown": digest_as_markdown(digest)}


def _cut(text: str, most: int) -> str:
    """Keeps whole lines, since half a link would be markup."""
    return text if len(text) <= most else text[: most - 2].rpartition("\n")[0] + "\n…"


_PAYLOADS = {"slack": _slack, "discord": _discord, "json": _json}
_DIGEST_PAYLOADS = {"slack": _slack_digest, "discord": _discord_digest, "json": _json_digest}
