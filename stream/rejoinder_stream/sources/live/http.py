"""Requests to a forum: spaced out, bounded in size and time, and never sent on elsewhere."""

import math
import re
from collections.abc import Mapping
from http.cookiejar import DefaultCookiePolicy
from importlib.metadata import version
from typing import Any, NamedTuple, cast
from urllib.parse import urljoin

import requests
import urllib3
from pyrate_limiter import Duration, Rate, RateItem, StateBucket

from rejoinder.errors import OutageError
from rejoinder_stream.sources.fields import Fields
from rejoinder_stream.sources.live.clock import Clock
from rejoinder_stream.sources.live.protocol import UnavailableError

MOST_REPLY_BYTES = 16 * 2**20  # once decompressed

_SILENCE_SECONDS = 16
_REPLY_SECONDS = 60
_USUAL_PAUSE_SECONDS = 30
_LONGEST_PAUSE_SECONDS = 3600


class RateLimiter:
    """Spaces requests so that no minute holds more than its share, after a short burst."""

    def __init__(self, per_minute: int, clock: Clock) -> None:
        burst = per_minute // 10
        self._clock = clock
        self._bucket = StateBucket([Rate(per_minute - burst, Duration.MINUTE, burst=burst)])
        self._paused_until = -math.inf

    def wait(self) -> None:
        """Returns once a request may be sent, and counts that request."""
        self._clock.sleep(max(self._paused_until - self._clock.monotonic(), 0))
        while not self._bucket.put(turn := RateItem("", round(1000 * self._clock.monotonic()))):
            self._clock.sleep(cast(int, self._bucket.waiting(turn)) / 1000)

    def pause(self, seconds_asked: str = "") -> None:
        """Holds every request back for as long as a header asks, within reason."""
        is_number = re.fullmatch(r"[0-9]{1,20}(\.[0-9]+)?", seconds_asked)
        seconds = float(seconds_asked) if is_number else _USUAL_PAUSE_SECONDS
        until = self._clock.monotonic() + min(seconds, _LONGEST_PAUSE_SECONDS)
        self._paused_until = max(self._paused_until, until)


class ForumSession(requests.Session):
    """Every request to a forum goes through one of these, PRAW's and its token's too.

    A failure that may pass is an `OutageError`, which the ingestor alone retries.
    """

    def __init__(self, forum: str, per_minute: int, clock: Clock) -> None:
        super().__init__()
        self.headers["User-Agent"] = f"rejoinder/{version('rejoinder')} (reads public discussions)"
        self.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))  # they could pile up
        self.limiter = RateLimiter(per_minute, clock)
        self.forum = forum
        self._clock = clock

    def get_redirect_target(self, resp: requests.Response) -> None:
        return None  # so no redirect is followed, and no key reaches another host

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        self.limiter.wait()
        options |= {"stream": True, "timeout": _SILENCE_SECONDS}
        try:
            with super().send(request, **options) as response:
                response._content = self._read(response)
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            # The exception itself holds the request, keys and all.
            cause = type(error).__name__
            raise OutageError(f"{self.forum} could not be reached ({cause}).") from None

        # These are taken out, or PRAW would also sleep on them, and for any length of time.
        remaining = response.headers.pop("x-ratelimit-remaining", "")
        reset = response.headers.pop("x-ratelimit-reset", "")
        if response.status_code == 429 or remaining in ("0", "0.0"):
            self.limiter.pause(response.headers.get("retry-after", reset))
        if response.status_code in (408, 429) or response.status_code >= 500:
            raise OutageError(f"{self.forum} answered {response.status_code}.")
        return response

    def _read(self, response: requests.Response) -> bytes:
        content, deadline = bytearray(), self._clock.monotonic() + _REPLY_SECONDS
        while part := response.raw.read1(2**16, decode_content=True):
            content += part
            if len(content) > MOST_REPLY_BYTES:
                raise OutageError(f"{self.forum} sent more than {MOST_REPLY_BYTES >> 20} MB.")
            if self._clock.monotonic() > deadline:
                raise OutageError(f"{self.forum} took over {_REPLY_SECONDS} s to answer.")
        return bytes(content)


class Reply(NamedTuple):
    forum: str
    status: int
    json: Any  # or else the bytes that came

    @property
    def fields(self) -> Fields:
        return Fields(self.json if isinstance(self.json, dict) else {})

    def require(self, key: str, kind: type) -> Any:
        """Gives the part that every good reply has. A reply without it is an outage."""
        if self.status != 200:
            raise OutageError(f"{self.forum} answered {self.status}.")
        if not isinstance(value := self.fields.get(key), kind):
            raise OutageError(f"{self.forum} sent an answer without `{key}`.")
        return value


class JsonApi:
    """A forum's API. Paths come from the code, so nothing in a reply can name a host."""

    def __init__(self, root: str, session: ForumSession) -> None:
        self.root = root
        self.session = session

    def get(self, path: str, query: Mapping[str, str | int | None] | None = None) -> Reply:
        """Asks for a path below the root. A redirect is an `UnavailableError`."""
        url = f"{self.root}/{path}"
        response = self.session.get(url, params=query, headers={"Accept": "application/json"})
        if response.is_redirect:
            raise UnavailableError(
                f"redirects to {_target(url, response)}, and redirects are not followed: "
                "if the forum has moved, give its new address"
            )
        try:
            return Reply(self.session.forum, response.status_code, response.json())
        except (ValueError, RecursionError):
            return Reply(self.session.forum, response.status_code, response.content)


def _target(url: str, redirect: requests.Response) -> str:
    try:
        return f"{urljoin(url, redirect.headers['location']).partition('?')[0]!a:.200}"
    except ValueError:
        return "another address"
