"""Live Reddit, through PRAW.

PRAW's streams drop comments in a burst and its models fetch lazily, so this pages through the raw
listings itself.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

import praw
import prawcore

from rejoinder.domain.post import Post, Rejection
from rejoinder.errors import OutageError, RejoinderError
from rejoinder.pseudonyms import Pseudonyms
from rejoinder.settings import Settings
from rejoinder_stream.sources.fields import Fields, UnreadableError
from rejoinder_stream.sources.reddit_json import parse_post

PAGE_SIZE = 100

_KEYS = "REJOINDER_REDDIT_CLIENT_ID and REJOINDER_REDDIT_CLIENT_SECRET"
_REASONS = {
    "private": "is private",
    "banned": "is banned",
    "quarantined": "is quarantined",
    "gold_only": "is for paying members",
}
_DEFAULT_PAUSE_SECONDS = 30


class UnavailableSubredditError(RejoinderError):
    """The message completes "r/name ..."."""


@dataclass(frozen=True, slots=True)
class Page:
    posts: list[Post]  # newest first
    rejections: list[Rejection]
    after: str | None  # None on the last page


class Budget:
    """Spaces requests so that no minute holds more than its share, after a short burst."""

    def __init__(self, per_minute: int) -> None:
        burst = per_minute // 10
        self._spacing = 60 / (per_minute - burst)
        self._credit = (burst - 1) * self._spacing
        self._free_at = 0.0

    def spend(self) -> None:
        now = time.monotonic()
        self._free_at = max(self._free_at, now - self._credit)
        time.sleep(max(self._free_at - now, 0))
        self._free_at += self._spacing

    def pause(self, seconds: float) -> None:
        self._free_at = max(self._free_at, time.monotonic() + seconds)


class _BudgetedRequestor(prawcore.Requestor):
    """Counts at the lowest level, so that token requests and PRAW's own retries count too."""

    def __init__(self, *arguments: Any, budget: Budget, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._budget = budget

    def request(self, *arguments: Any, **options: Any) -> Any:
        self._budget.spend()
        response = super().request(*arguments, **options)
        if response.status_code == 429:
            asked = response.headers.pop("retry-after", "")  # prawcore fails on a date here
            self._budget.pause(int(asked) if asked.isdigit() else _DEFAULT_PAUSE_SECONDS)
        return response


class Reddit:
    def __init__(self, settings: Settings, pseudonyms: Pseudonyms) -> None:
        if not (settings.reddit_client_id and settings.reddit_client_secret):
            raise RejoinderError(
                f"Reddit needs keys. Set {_KEYS}; "
                "or, without keys, use `rejoinder replay` on dumps."
            )
        contact = f" (by /u/{settings.reddit_username})" if settings.reddit_username else ""
        addresses: dict[str, Any] = {}
        if settings.reddit_url:
            addresses = dict.fromkeys(("oauth_url", "reddit_url"), settings.reddit_url.rstrip("/"))
        self._pseudonyms = pseudonyms
        self._praw = praw.Reddit(
            client_id=settings.reddit_client_id.strip(),
            client_secret=settings.reddit_client_secret.get_secret_value().strip(),
            user_agent=f"python:rejoinder:{version('rejoinder')}{contact}",
            check_for_updates=False,
            requestor_class=_BudgetedRequestor,
            requestor_kwargs={"budget": Budget(settings.reddit_requests_per_minute)},
            **addresses,
        )

    def listing(self, subreddit: str, kind: str, after: str | None = None) -> Page:
        """`kind` is "comments", or "new" for submissions."""
        paging: dict[str, str | int] = {"after": after} if after else {}
        try:
            return self._get(f"r/{subreddit}/{kind}", {"limit": PAGE_SIZE, **paging})
        except prawcore.ResponseException as refusal:
            raise UnavailableSubredditError(_why_unavailable(refusal)) from None

    def look_up(self, names: Sequence[str]) -> Page:
        """Up to PAGE_SIZE posts. Reddit leaves out those that it does not know."""
        try:
            return self._get("api/info", {"id": ",".join(names)})
        except prawcore.ResponseException as refusal:
            raise OutageError(f"Reddit refused a lookup ({refusal}).") from None

    def _get(self, path: str, parameters: dict[str, str | int]) -> Page:
        try:
            return self._page(self._praw.request(method="GET", path=path, params=parameters))
        except prawcore.OAuthException as error:
            raise RejoinderError(
                f"Reddit refused the keys ({error.error}). Check {_KEYS}."
            ) from None
        except prawcore.ResponseException as error:
            status = error.response.status_code
            if error.response.url.endswith("/access_token"):
                if status < 429:
                    raise RejoinderError(
                        f"Reddit refused the keys ({status}). Check {_KEYS}."
                    ) from None
            elif status in (301, 302, 403, 404, 451):
                raise
            raise OutageError(f"Reddit answered {status}.") from None
        except prawcore.RequestException as error:
            # The exception itself holds the request, keys and all.
            cause = type(error.original_exception).__name__
            raise OutageError(f"Reddit could not be reached ({cause}).") from None
        except (KeyError, TypeError, ValueError):
            raise OutageError("Reddit's answer was not a listing.") from None

    def _page(self, listing: Any) -> Page:
        now = int(time.time())
        page = Page([], [], listing["data"].get("after"))
        for child in listing["data"]["children"]:
            try:
                # PRAW asks for raw JSON, so the text is not escaped.
                post = parse_post(Fields(child["data"]), self._pseudonyms, decode=str)
                page.posts.append(replace(post, retrieved_at=now))
            except UnreadableError as error:
                name = child["data"].get("name") if isinstance(child["data"], dict) else None
                page.rejections.append(Rejection(f"Reddit {name!a:.40}", 0, str(error)))
        return page


def _why_unavailable(refusal: prawcore.ResponseException) -> str:
    with suppress(ValueError, KeyError, TypeError):
        return _REASONS[refusal.response.json()["reason"]]
    if isinstance(refusal, prawcore.Redirect):
        return "does not exist: check its spelling"
    if isinstance(refusal, prawcore.NotFound):
        return "is banned or does not exist: check its spelling"
    return "is closed to these keys: it may be private or quarantined"
