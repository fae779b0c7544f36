"""An exported comment: its columns, and its text with every user name a pseudonym."""

import re
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from rejoinder.domain.post import COMMENT, REDDIT, UNKNOWN_TIME, bare_id
from rejoinder.domain.tags import TAG_NAMES, from_bits
from rejoinder.pseudonyms import Pseudonyms

Row = dict[str, Any]

_OF_THE_OPENING = ("thread_author", "thread_body", "thread_source_id", "thread_url")

SCHEMA = pa.schema(
    {
        **dict.fromkeys(
            ("comment_id", "parent_id", "thread_id", "branch_id", "subreddit", "author"),
            pa.string(),
        ),
        "created_at": pa.timestamp("s", "UTC"),
        **dict.fromkeys(("depth", "words"), pa.int64()),
        **dict.fromkeys(("title", "body"), pa.string()),
        **dict.fromkeys(("is_removed", "context_complete"), pa.bool_()),
        **dict.fromkeys(("responsiveness", "risk"), pa.float64()),
        **dict.fromkeys(
            ("stance", "premise", "tags", "model_version", "carried_from"), pa.string()
        ),
        **dict.fromkeys(TAG_NAMES, pa.float64()),
        **dict.fromkeys(("is_deleted", "is_notice"), pa.bool_()),
        **dict.fromkeys(("site", "source_id", "url"), pa.string()),
        # The opening post, in a thread's first row only.
        "thread_created_at": pa.timestamp("s", "UTC"),
        **dict.fromkeys(_OF_THE_OPENING, pa.string()),
        **dict.fromkeys(("relevance", "novelty", "substance"), pa.float64()),
        "abuse": pa.string(),
        "abuse_score": pa.float64(),
    }
)

# u/name and a profile's addresses, with Markdown's escapes. Also @name, but no e-mail address.
# Only Reddit keeps names to ASCII, and free of dots.
_MENTION = re.compile(
    r"((?<![a-z0-9])(?:u\\?/|r/u\\?_)|/user/|(?<![\w+-])@)"
    r"((?<=@)(?:\w|\\[_-]|-|\b\.\b)+|(?:[a-z0-9]|\\?[_-])+)",
    re.IGNORECASE,
)


def pseudonymised(text: str | None, pseudonyms: Pseudonyms, site: str = REDDIT) -> str | None:
    return text and _MENTION.sub(lambda m: m[1] + pseudonyms.of(m[2].replace("\\", ""), site), text)


def as_row(
    stored: Mapping[str, Any], pseudonyms: Pseudonyms, with_text: bool, is_first: bool
) -> Row:
    """The columns of SCHEMA. `is_first` in its thread, that is."""
    if not is_first:
        stored = {**stored, **dict.fromkeys(("thread_created_at", *_OF_THE_OPENING))}
    given, parent = from_bits(stored["tag_bits"]), stored["parent"]
    texts = {"body": "body", "title": "thread_title", "thread_body": "thread_body"}
    return {
        **stored,
        **{
            n: pseudonymised(stored[c], pseudonyms, stored["site"]) if with_text else None
            for n, c in texts.items()
        },
        **{n: None for n in ("created_at", "thread_created_at") if stored[n] == UNKNOWN_TIME},
        "is_deleted": stored["body"] is None,
        "thread_is_deleted": stored["thread_body"] is None,
        "comment_id": bare_id(stored["name"]),
        "parent_id": bare_id(parent) if parent.startswith(COMMENT) else None,
        "branch_id": stored["branch"] and bare_id(stored["branch"]),
        "tags": " ".join(name for name in TAG_NAMES if name in given),
    }
