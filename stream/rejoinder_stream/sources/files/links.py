"""What an address, or an export of Rejoinder's own, says of a post."""

import hashlib
import re
from dataclasses import replace
from typing import NamedTuple

from rejoinder.domain.post import REDDIT, Post, is_web_address
from rejoinder_stream.sources.fields import Fields, is_name

_REDDIT = re.compile(
    r"(?:(?:https?://)?(?:\w+\.)?reddit\.com)?/r/([\w.:-]{1,64})/comments/([a-z0-9]{1,16})\b"
    r"(?:/[^/?#]*/([a-z0-9]{1,16})\b)?"
)


class RedditLink(NamedTuple):
    subreddit: str
    thread: str
    comment: str | None


def reddit_link(address: str) -> RedditLink | None:
    return RedditLink(*match.groups()) if (match := _REDDIT.match(address)) else None


def as_id(text: str) -> str:
    """Makes an id of whatever names a post, such as a long address or a title."""
    if not text or is_name(text):
        return text
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def as_exported(post: Post, site: str, fields: Fields) -> Post:
    """Gives back its site, own id and link to a post that was read with its ids as they stand."""
    if site == REDDIT:
        return post
    url = fields.text("url")
    source_id = fields.name("source_id")
    return replace(post, site=site, source_id=source_id, url=url if is_web_address(url) else None)
