"""What to follow, from the way that people write it or copy it out of a browser."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from urllib.parse import SplitResult, parse_qs, unquote, urlsplit

from rejoinder.domain.post import REDDIT, Site, site_name
from rejoinder.errors import RejoinderError
from rejoinder_stream.sources.source import given_site, subreddit_names

HACKER_NEWS = "news.ycombinator.com"
STDIN = "-"

_HOST = re.compile(r"[\w.-]{1,253}|[0-9a-f:]+")
_LEMMY_HANDLE = re.compile(r"!?(\w+)@([\w.-]+(:\d+)?)")
_PORTS = {"http": 80, "https": 443}
# The first step of a path within a forum. What stands before it is the folder that it runs in.
_THREAD_PAGES = {"t", "p", "post", "comment", "comments", "item"}
_FRONT_PAGES = {"latest", "new", "top", "hot", "unread", "categories", "communities", "about"}
_PAGES = {"c", *_THREAD_PAGES, *_FRONT_PAGES}


@dataclass(frozen=True, slots=True)
class Address:
    site: str
    root: str  # the forum's front page, without a slash at the end; or STDIN
    community: str | None = None  # None is the whole site
    number: int | None = None  # of a Discourse category
    is_federated: bool = False  # all that a Lemmy instance knows, and not only its own communities

    @property
    def subreddit(self) -> str:
        """What the store and `status` call it."""
        return Site(self.site).subreddit(self.community)

    def __str__(self) -> str:
        if self.root == STDIN:
            return "standard input"
        if self.site == REDDIT:
            return f"r/{self.community}"
        path = f"/c/{self.community}" if self.community else ""
        path += f"/{self.number}" if self.number else ""
        return self.root + path + "/?listingType=All" * self.is_federated


def parse_addresses(spellings: Iterable[str], stdin_site: str = "stdin") -> list[Address]:
    """Reads subreddits' names, web addresses and "-", with commas or spaces between them."""
    words = (word for text in spellings for word in re.split(r"[\s,]+", text) if word)
    return list(dict.fromkeys(each for word in words for each in _parse(word, stdin_site)))


def _parse(word: str, stdin_site: str) -> Iterator[Address]:
    if word == STDIN:
        yield Address(given_site(stdin_site).name, STDIN)
        return
    if handle := _LEMMY_HANDLE.fullmatch(word):
        word = f"{handle[2]}/c/{handle[1]}"
    if not re.search("[.:]", word.partition("/")[0]):
        yield from _subreddits(word)
        return
    url, host = _split(word)
    steps = [step for step in url.path.split("/") if step]
    if f".{host}".endswith(f".{REDDIT}"):
        if len(steps) < 2 or steps[0].lower() != "r":
            raise RejoinderError(f"{word} is not a subreddit. Give one, such as r/changemyview.")
        _refuse_thread(word, steps[2:])
        yield from _subreddits(unquote(steps[1]))
    elif host == HACKER_NEWS:
        _refuse_thread(word, steps)
        yield Address(HACKER_NEWS, f"https://{HACKER_NEWS}")
    else:
        folder = list(takewhile(lambda step: step not in _PAGES, steps))
        page, root = steps[len(folder) :], "/".join([host, *folder])
        _refuse_thread(word, page)
        community, number = _community(page[1:]) if page[:1] == ["c"] else (None, None)
        # Lemmy's own communities are also written with its host.
        community = community and community.removesuffix(f"@{host}")
        is_federated = not community and parse_qs(url.query).get("listingType") == ["All"]
        site = Site("/".join([site_name(host), *folder])).name
        yield Address(site, f"{url.scheme}://{root}", community, number, is_federated)


def _subreddits(names: str) -> Iterator[Address]:
    return (Address(REDDIT, f"https://{REDDIT}", name) for name in subreddit_names([names]))


def _split(word: str) -> tuple[SplitResult, str]:
    """Gives the address, and its host with any port that is not the usual one."""
    try:
        url = urlsplit(word if "://" in word else f"https://{word}")
        name, port = url.hostname or "", url.port
    except ValueError:
        url, name, port = urlsplit(""), "", None
    if url.username is not None:
        raise RejoinderError(f"The address of {name} holds a user's name. Give it without one.")
    if url.scheme not in _PORTS or not _HOST.fullmatch(name):
        raise RejoinderError(f"{word} is not a web address. Copy the forum's from your browser.")
    host = f"[{name}]" if ":" in name else name
    return url, host if port in (None, _PORTS[url.scheme]) else f"{host}:{port}"


def _refuse_thread(word: str, page: list[str]) -> None:
    if page and page[0] in _THREAD_PAGES and len(page) + ("?" in word) > 1:
        raise RejoinderError(f"{word} is a single thread. Give its community's or site's address.")


def _community(steps: list[str]) -> tuple[str | None, int | None]:
    """Reads Lemmy's name, or Discourse's name or two and number, which a view may follow."""
    names = [*steps[:1], *takewhile(lambda step: not step.isdecimal(), steps[1:])]
    number = int(steps[len(names)][:18]) if len(steps) > len(names) else None
    return unquote(names[-1]).lower() if names else None, number
