"""What travels on the posts topic: JSON, versioned, and keyed by thread."""

import re
from dataclasses import replace
from datetime import UTC

import msgspec

from rejoinder.domain.post import (
    COMMENT,
    SECOND_HAND,
    SUBMISSION,
    Post,
    Rejection,
    is_web_address,
    reddit_url,
)
from rejoinder_stream.sources.fields import Fields, UnreadableError

SCHEMA = 1

# Long enough for ids that a site has qualified, and short enough for an index.
_NAME = re.compile(r"[^\s\x00-\x1f\x7f-\x9f]+")
_LONGEST_NAME_BYTES = 1200
_POST_NAME = re.compile(f"({COMMENT}|{SUBMISSION}).+")
_LARGEST_NUMBER = 2**63 - 1


class Message(msgspec.Struct, frozen=True, omit_defaults=True):
    schema: int
    secret: str  # the fingerprint of the secret that made the pseudonyms
    post: Post | None = None
    rejection: Rejection | None = None


class _Versioned(msgspec.Struct):
    schema: int


def encode(record: Post | Rejection, fingerprint: str) -> tuple[bytes, bytes]:
    """Gives the key and the value. One thread's posts share a partition, and so a worker."""
    if isinstance(record, Post):
        key, message = record.thread_id, Message(SCHEMA, fingerprint, post=record)
    else:
        key, message = record.source, Message(SCHEMA, fingerprint, rejection=record)
    return key.encode(), msgspec.json.encode(message)


def decode(value: bytes | None) -> Message:
    """Reads a message, and refuses what no store can hold, which would block its partition."""
    try:
        schema = msgspec.json.decode(value or b"", type=_Versioned).schema
        if schema != SCHEMA:
            raise UnreadableError(
                f"schema {schema} is unknown; upgrade the workers, then replay it"
            )
        message = msgspec.json.decode(value or b"", type=Message)
    except msgspec.ValidationError as error:
        raise UnreadableError(f"not a Rejoinder message: {str(error)[:200]}") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise UnreadableError("not valid JSON") from None

    Fields({"secret": message.secret}).name("secret")
    if message.post:
        post = message.post if message.post.source_id else _as_reddits(message.post)
        _check_post(post)
        message = msgspec.structs.replace(message, post=post)
    elif not message.rejection:
        raise UnreadableError("holds neither a post nor a rejection")
    if rejection := message.rejection:
        is_storable = (
            "\0" not in rejection.source + rejection.cause and len(rejection.source.encode()) < 2000
        )
        if not (is_storable and 0 <= rejection.position <= _LARGEST_NUMBER):
            raise UnreadableError("its rejection is malformed")
    return message


def _as_reddits(post: Post) -> Post:
    """A message from before 0.4.0 names no site."""
    url = reddit_url(post.subreddit, post.thread_id, post.id if post.is_comment else None)
    return replace(post, source_id=post.id, url=url if is_web_address(url) else None)


def _is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text)) and len(text.encode()) <= _LONGEST_NAME_BYTES


def _check_post(post: Post) -> None:
    """By the rules of the sources, since anyone with access can write to a topic."""
    values = {name: getattr(post, name) for name in Post.__dataclass_fields__}
    fields = Fields(values)
    ids = ("name", "thread_id", "subreddit", "parent", "site", "source_id")
    for key in (*ids, "author", "former_author"):
        if (name := values[key]) is not None and not _is_name(name):
            raise UnreadableError(f"{key} is not a name or an id")
    if post.url is not None and not is_web_address(post.url):
        raise UnreadableError("url is not a web address")
    if not all(_POST_NAME.fullmatch(name) for name in (post.name, post.parent) if name):
        raise UnreadableError("a name lacks its t1_ or t3_")
    if post.is_comment != (post.parent is not None):
        raise UnreadableError("a comment needs a parent, and a submission has none")
    for key in ("title", "body"):
        fields.text(key)
        if "\0" in (values[key] or ""):
            raise UnreadableError(f"{key} holds a NUL")
    if post.created_at.tzinfo != UTC or post.created_at.microsecond:
        raise UnreadableError("created_at is not in whole seconds of UTC")
    if post.has_time:
        Fields({"created_at": post.created_at.timestamp()}).time("created_at")
    is_retrieved = post.retrieved_at in (SECOND_HAND, fields.epoch("retrieved_at"))
    if not is_retrieved or fields.epoch("edited_at") != post.edited_at:
        raise UnreadableError("a revision time is not in seconds since 1970")
