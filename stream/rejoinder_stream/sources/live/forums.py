"""Which source reads which address."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from rejoinder.domain.post import REDDIT, Post, Site
from rejoinder.errors import RejoinderError
from rejoinder.pseudonyms import Pseudonyms
from rejoinder.settings import Settings
from rejoinder_stream.sources.live.addresses import HACKER_NEWS, STDIN, Address
from rejoinder_stream.sources.live.clock import Clock
from rejoinder_stream.sources.live.discourse import Discourse, is_discourse
from rejoinder_stream.sources.live.hackernews import HackerNews
from rejoinder_stream.sources.live.http import ForumSession, JsonApi
from rejoinder_stream.sources.live.lemmy import Lemmy, api_version
from rejoinder_stream.sources.live.protocol import Batch, Feed, LiveSource, UnavailableError
from rejoinder_stream.sources.live.reddit import Reddit
from rejoinder_stream.sources.live.stdin import Stdin

# Software that can run at any address: how to tell it, and how to read it.
_SELF_HOSTED = ((api_version, Lemmy), (is_discourse, Discourse))

Sources = list[tuple[LiveSource, list[Address]]]


def open_sources(
    addresses: Sequence[Address], settings: Settings, pseudonyms: Pseudonyms, clock: Clock
) -> Sources:
    """Makes a source for each site, with the addresses to follow there, and no request yet."""
    by_site: dict[tuple[str, bool], list[Address]] = {}
    for address in addresses:
        by_site.setdefault((address.site, address.root == STDIN), []).append(address)
    return [(_open(there[0], settings, pseudonyms, clock), there) for there in by_site.values()]


def _open(address: Address, settings: Settings, pseudonyms: Pseudonyms, clock: Clock) -> LiveSource:
    if address.root == STDIN:
        # Python aborts at exit if a thread still waits on sys.stdin itself.
        stream = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
        return Stdin(address.site, stream, pseudonyms, clock)
    if address.site == REDDIT:
        return Reddit(settings, pseudonyms, clock)
    if address.site == HACKER_NEWS or address.root == settings.hackernews_url:
        return HackerNews(address, pseudonyms, clock)
    session = ForumSession(address.site, settings.forum_requests_per_minute, clock)
    session.headers.update(_discourse_login(address, settings))
    return SelfHosted(address.site, JsonApi(address.root, session), pseudonyms, clock)


class SelfHosted:
    """A forum whose software is found out by asking. One that is down holds up no other's start."""

    lookup_size = 1

    def __init__(self, site: str, api: JsonApi, pseudonyms: Pseudonyms, clock: Clock) -> None:
        self.site = Site(site)
        self._api = api
        self._pseudonyms = pseudonyms
        self._clock = clock
        self._source: LiveSource | None = None

    def feeds(self, address: Address) -> Sequence[Feed]:
        return self._recognised().feeds(address)

    def look_up(self, wanted: Mapping[str, Post | None]) -> Batch:
        return self._recognised().look_up(wanted)

    def _recognised(self) -> LiveSource:
        self._source = self._source or self._recognise()
        return self._source

    def _recognise(self) -> LiveSource:
        refusal = UnavailableError(
            "does not answer as a Lemmy or Discourse forum: check the address, "
            "or pipe its comments to `rejoinder watch -`"
        )
        for recognises, source in _SELF_HOSTED:
            try:
                if recognises(self._api):
                    return source(self.site.name, self._api, self._pseudonyms, self._clock)
            except UnavailableError as redirect:
                refusal = redirect  # a forum may redirect only the paths that it does not have
        raise refusal


def _discourse_login(address: Address, settings: Settings) -> dict[str, str]:
    """Gives the headers with this site's key. No other site is ever sent it."""
    url = urlsplit(address.root)
    keys = {host.lower(): key for host, key in settings.discourse_api_keys.items()}
    if not (key := keys.get(url.netloc)):
        return {}
    is_local = url.hostname == "localhost"
    with suppress(ValueError):
        is_local = ip_address(url.hostname or "").is_loopback
    if url.scheme != "https" and not is_local:
        raise RejoinderError(f"{address} would be sent its key unencrypted. Give it with https://.")
    user, _, secret = key.get_secret_value().strip().rpartition(":")
    if not (secret.isascii() and secret.isalnum() and user.isascii() and user.isprintable()):
        raise RejoinderError(
            f"The key for {url.netloc} in REJOINDER_DISCOURSE_API_KEYS is not one. "
            "Write it as KEY, or as USER:KEY."
        )
    return {"Api-Key": secret} | ({"Api-Username": user.strip()} if user else {})
