"""A comment or submission in Reddit's own JSON, which the dumps keep."""

from collections.abc import Callable
from functools import partial
from xml.sax.saxutils import unescape

from numpy import base_repr

from rejoinder.domain.post import REDDIT, SUBMISSION, Post, Site, bare_id
from rejoinder.pseudonyms import Pseudonyms
from rejoinder_stream.sources.fields import Fields, UnreadableError
from rejoinder_stream.sources.speech import is_distinguished, post_content, unless_deleted

_REDDIT = Site(REDDIT)
_BY_ITS_AUTHOR = (None, "deleted", "author")  # any other cause is a removal


def parse_post(
    fields: Fields,
    pseudonyms: Pseudonyms,
    decode: Callable[[str], str] = unescape,
    site: Site = _REDDIT,
) -> Post:
    """Makes a post of the record. `decode` undoes its escaping: dumps escape &, < and >."""
    post_id = bare_id(fields.name("id"))
    # Comments from some listings carry their thread's title, so ask for a comment's keys first.
    if "body" in fields or "parent_id" in fields or "link_id" in fields or "title" not in fields:
        fields.required("body")
        text = fields.text("body")
        thread_id = bare_id(_reference(fields, "link_id"))
        make = partial(site.comment, post_id, _parent(fields, thread_id), thread_id)
        title, is_gone = None, False
    else:
        make = partial(site.submission, post_id)
        title = unless_deleted(decode(fields.text("title")))
        text = fields.text("selftext", "text", "content")
        is_gone = title is None

    # Arctic Shift keeps the text of a post that its second visit found deleted.
    retrieved_at, cause = fields.epoch("retrieved_on", "retrieved_utc"), None
    if "_meta" in fields and (meta := fields.nested("_meta")).get("was_deleted_later") is True:
        is_gone, cause = True, meta.get("removal_type")
        retrieved_at = meta.epoch("retrieved_2nd_on")
    content = post_content(
        decode(text),
        fields.text("author"),
        pseudonyms,
        site.name,
        is_gone=is_gone,
        is_removed=cause not in _BY_ITS_AUTHOR,
        is_notice=is_distinguished(fields),
    )
    content |= {"title": title, "edited_at": fields.epoch("edited"), "retrieved_at": retrieved_at}
    return make(fields.name("subreddit"), fields.time("created_utc"), **content)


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
