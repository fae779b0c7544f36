"""A comment or submission in Reddit's own JSON, which the dumps keep."""

from collections.abc import Callable
from functools import partial
from xml.sax.saxutils import unescape

from numpy import base_repr

from rejoinder.domain.post import REDDIT, SUBMISSION, Post, Site, bare_id
from rejoinder.pseudonyms import Pseudonyms
from rejoinder_stream.sources.fields import (
    Fields,
    UnreadableError,
    is_from_bot,
    pseudonym,
    says_removed,
    unless_deleted,
)

_REDDIT = Site(REDDIT)


def parse_post(
    fields: Fields,
    pseudonyms: Pseudonyms,
    decode: Callable[[str], str] = unescape,
    site: Site = _REDDIT,
) -> Post:
    """`decode` undoes the source's escaping: dumps escape &, < and >."""
    post_id = bare_id(fields.name("id"))
    # Comments from some listings carry their thread's title, so ask for a comment's keys first.
    if "body" in fields or "parent_id" in fields or "link_id" in fields or "title" not in fields:
        fields.required("body")
        text = fields.text("body")
        thread_id = bare_id(_reference(fields, "link_id"))
        make = partial(site.comment, post_id, _parent(fields, thread_id), thread_id)
        title, body = None, unless_deleted(decode(text))
    else:
        make = partial(site.submission, post_id)
        title, text = unless_deleted(decode(fields.text("title"))), fields.text("selftext")
        body = None if title is None else unless_deleted(decode(text))

    # Arctic Shift keeps the text of a post that its second visit found deleted.
    is_removed = body is None and says_removed(text)
    retrieved_at = fields.epoch("retrieved_on", "retrieved_utc")
    if "_meta" in fields and (meta := fields.nested("_meta")).get("was_deleted_later") is True:
        body, is_removed = None, is_removed or "removed" in str(meta.get("removal_type"))
        retrieved_at = meta.epoch("retrieved_2nd_on")
    author = fields.text("author")
    return make(
        fields.name("subreddit"),
        fields.time("created_utc"),
        author=pseudonym(author, body, pseudonyms, site.name),
        title=title,
        body=body,
        is_notice=fields.get("distinguished") == "moderator" or is_from_bot(author, body),
        is_removed=is_removed,
        edited_at=fields.epoch("edited"),
        retrieved_at=retrieved_at,
    )


def _parent(fields: Fields, thread_id: str) -> str | None:
    """The id of the comment that it answers."""
    if "parent_id" not in fields:
        raise UnreadableError("parent_id is missing")
    if fields.get("parent_id") is None:
        return None
    parent = _reference(fields, "parent_id")
    return None if parent == thread_id or parent.startswith(SUBMISSION) else bare_id(parent)


def _reference(fields: Fields, key: str) -> str:
    """Pushshift sometimes wrote the number that a base 36 id stands for."""
    name = fields.name(key)
    return base_repr(int(name), 36).lower() if isinstance(fields.get(key), int) else name
