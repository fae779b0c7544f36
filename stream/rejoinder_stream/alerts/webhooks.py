"""An alert or a digest for Slack, Discord or a program. No text in it can ping or link."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from html import escape
from typing import Any
from urllib.parse import urlsplit

import requests

from rejoinder.analysis.digest import Digest
from rejoinder.domain.abuse import AbuseKind
from rejoinder.domain.alerts import Kind, label
from rejoinder.errors import OutageError
from rejoinder.settings import Settings
from rejoinder_stream.alerts.digest_messages import DIGEST_PAYLOADS
from rejoinder_stream.alerts.escaping import escaped, inert, quoted

_SECONDS = 10
# The address or the message is refused. Discord restricts senders that try such a request again.
_FINAL = set(range(400, 500)) - {408, 425, 429}
_EXCERPT, _TITLE = 280, 150
_FORMAT_BY_HOST = {
    "hooks.slack.com": "slack",
    "discord.com": "discord",
    "discordapp.com": "discord",
}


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

    def send_digest(self, digest: Digest) -> None:
        self._post(DIGEST_PAYLOADS[self._form](digest))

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


def _lines(a: Announcement) -> tuple[str, str, str]:
    reasons = f": {', '.join(a.reasons)}" if a.reasons else ""
    heading = f"{label(None)}: a branch in {a.subreddit} may be turning into a quarrel{reasons}"
    if a.abuse:
        heading = f"{label(a.abuse)}, in a comment in {a.subreddit}"
    return inert(heading, 250), inert(a.title, _TITLE), f"“{inert(a.excerpt, _EXCERPT)}”"


def _links(a: Announcement) -> dict[str, str]:
    links = {"Open the comment": a.url, "Open the alert": a.dashboard_url}
    return {words: quoted(url) for words, url in links.items() if url}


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
    lines = [escaped(line) for line in _lines(a) if line]
    links = " · ".join(f"[{words}]({url})" for words, url in _links(a).items())
    return {
        "embeds": [{"description": "\n".join([*lines, links])}],
        "allowed_mentions": {"parse": []},
    }


def _json(a: Announcement) -> dict[str, Any]:
    texts = {"title": inert(a.title, _TITLE), "excerpt": inert(a.excerpt, _EXCERPT)}
    # Receivers from before there were other sites read the link by this name.
    return {"kind": Kind.of(a.abuse), **asdict(a), **texts, "reddit_url": a.url}


_PAYLOADS = {"slack": _slack, "discord": _discord, "json": _json}
