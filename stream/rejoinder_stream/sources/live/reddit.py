"""Reddit, through PRAW.

PRAW's streams drop comments in a burst and its models fetch lazily, so this pages through the raw
listings itself.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any

import praw
import prawcore
from praw.exceptions import RedditAPIException

from rejoinder.domain.post import REDDIT, Post, Site, bare_id
from rejoinder.errors import OutageError, RejoinderError
from rejoinder.pseudonyms import Pseudonyms
from rejoinder.settings import Settings
from rejoinder_stream.sources.fields import Fields
from rejoinder_stream.sources.live.addresses import Address
from rejoinder_stream.sources.live.clock import Clock
from rejoinder_stream.sources.live.http import ForumSession
from rejoinder_stream.sources.live.listings import Listing, Page
from rejoinder_stream.sources.live.protocol import Batch, UnavailableError
from rejoinder_stream.sources.reddit_json import parse_post

_PAGE_SIZE = 100
_LATE_SECONDS = 600
_SUBREDDIT = re.compile(r"[a-z0-9_][a-z0-9_.-]{1,30}")
_ID = re.compile(r"[0-9a-z]{1,12}")  # one id above 2^63 would empty the whole reply
_KEYS = "REJOINDER_REDDIT_CLIENT_ID and REJOINDER_REDDIT_CLIENT_SECRET"
_REASONS = {
    "private": "is private",
    "banned": "is banned",
    "quarantined": "is quarantined",
    "gold_only": "is for paying members",
}
# PRAW takes the shape of a reply on trust.
_MISSHAPEN = (AssertionError, AttributeError, KeyError, RecursionError, TypeError, ValueError)


class Reddit:
    """Follows subreddits, with the keys from the settings."""

    site = Site(REDDIT)
    lookup_size = _PAGE_SIZE

    def __init__(self, settings: Settings, pseudonyms: Pseudonyms, clock: Clock) -> None:
        if not (settings.reddit_client_id and settings.reddit_client_secret):
            raise RejoinderError(
                f"Reddit needs keys. Set {_KEYS}; or, without keys, use `rejoinder replay` on "
                "dumps, or give the address of a Lemmy or Discourse forum or of Hacker News."
            )
        contact = f" (by /u/{settings.reddit_username})" if settings.reddit_username else ""
        addresses: dict[str, Any] = {}
        if settings.reddit_url:
            addresses = dict.fromkeys(("oauth_url", "reddit_url"), settings.reddit_url.rstrip("/"))
        session = ForumSession("Reddit", settings.reddit_requests_per_minute, clock)
        self._pseudonyms = pseudonyms
        self._clock = clock
        self._praw = praw.Reddit(
            client_id=settings.reddit_client_id.strip(),
            client_secret=settings.reddit_client_secret.get_secret_value().strip(),
            user_agent=f"python:rejoinder:{version('rejoinder')}{contact}",
            check_for_updates=False,
            requestor_kwargs={"session": session},
            **addresses,
        )

    def feeds(self, address: Address) -> list[Listing]:
        if not _SUBREDDIT.fullmatch(address.subreddit):
            raise UnavailableError("is not a subreddit's name: check its spelling")
        # A first poll takes the backlog of comments. Their submissions come on request.
        return [self._listing(address, "new", 1), self._listing(address, "comments", 10)]

    def look_up(self, wanted: Mapping[str, Post | None]) -> Batch:
        """Fetches the posts in one request. Reddit leaves out those that it will not show."""
        names = ",".join(name for name in wanted if _ID.fullmatch(bare_id(name)))
        return self._get("api/info", {"id": names}).batch if names else Batch()

    def _listing(self, address: Address, kind: str, first_pages: int) -> Listing:
        path = f"r/{address.subreddit}/{kind}"
        return Listing(
            f"reddit {path}",
            address.subreddit,
            partial(self._page, path),
            self._clock,
            _LATE_SECONDS,
            first_pages,
            whole_below=_PAGE_SIZE,
        )

    def _page(self, path: str, after: str | None) -> Page:
        return self._get(path, {"limit": _PAGE_SIZE, **({"after": after} if after else {})})

    def _get(self, path: str, parameters: dict[str, str | int]) -> Page:
        try:
            return self._read(self._praw.request(method="GET", path=path, params=parameters))
        except prawcore.OAuthException as error:
            raise _refused_keys(f"{error.error!s:.40}") from None
        except prawcore.ResponseException as error:
            raise _explain(error) from None
        except prawcore.RequestException as error:
            if isinstance(cause := error.original_exception, OutageError):
                raise cause from None
            raise OutageError(f"Reddit could not be reached ({type(cause).__name__}).") from None
        except RedditAPIException:
            raise OutageError("Reddit answered 400.") from None
        except _MISSHAPEN:
            raise OutageError("Reddit's answer was not a listing.") from None

    def _read(self, listing: Any) -> Page:
        batch, now = Batch(), int(self._clock.time())
        for child in listing["data"]["children"]:
            record = child["data"]
            name = record.get("name") if isinstance(record, dict) else None
            with batch.rejecting(f"Reddit {name!a:.40}"):
                # PRAW asks for raw JSON, so the text is not escaped.
                post = parse_post(Fields(record), self._pseudonyms, decode=str)
                batch.posts.append(replace(post, retrieved_at=now))
        after = listing["data"].get("after")
        return Page(batch, after and f"{after!s:.40}")


def _refused_keys(cause: object) -> RejoinderError:
    return RejoinderError(f"Reddit refused the keys ({cause}). Check {_KEYS}.")


def _explain(error: prawcore.ResponseException) -> RejoinderError:
    status, outage = error.response.status_code, "Reddit answered {}."
    if error.response.url.endswith("/access_token"):
        return _refused_keys(status) if status == 401 else OutageError(outage.format(status))
    if isinstance(error, prawcore.Redirect):
        return UnavailableError("does not exist: check its spelling")
    # A page of HTML comes from something in front of the API, and says nothing of the subreddit.
    with suppress(*_MISSHAPEN):
        if reason := _REASONS.get(error.response.json().get("reason")):
            return UnavailableError(reason)
        if status == 404:
            return UnavailableError("is banned or does not exist: check its spelling")
        if status in (403, 451):
            return UnavailableError("is closed to these keys: it may be private or quarantined")
    return OutageError(outage.format(status))
