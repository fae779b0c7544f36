"""An exported comment: its columns, and its text with every user name a pseudonym."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

import pyarrow as pa

from rejoinder.domain.post import COMMENT, REDDIT, UNKNOWN_TIME, bare_id
from rejoinder.domain.tags import TAG_NAMES, from_bits
from rejoinder.pseudonyms import Pseudonyms

Batch = Mapping[str, Sequence[Any]]  # some comments, by column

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
    if not text or ("/" not in text and "@" not in text):  # which spares most texts the pattern
        return text
    return _MENTION.sub(lambda m: m[1] + pseudonyms.of(m[2].replace("\\", ""), site), text)


def as_exported(stored: Batch, pseudonyms: Pseudonyms, with_text: bool) -> Batch:
    """Adds the columns of SCHEMA to the stored ones. `opens_thread` marks each first row."""

    @cache  # every row repeats its thread's title
    def exported(text: str | None, site: str) -> str | None:
        return pseudonymised(text, pseudonyms, site) if with_text else None

    columns = dict(stored)
    for name in ("thread_created_at", *_OF_THE_OPENING):
        cells = zip(stored[name], stored["opens_thread"], strict=True)
        columns[name] = [cell if is_first else None for cell, is_first in cells]
    for name in ("created_at", "thread_created_at"):
        columns[name] = [None if moment == UNKNOWN_TIME else moment for moment in columns[name]]
    texts = {"body": "body", "title": "thread_title", "thread_body": "thread_body"}
    return columns | {
        **{name: list(map(exported, columns[of], stored["site"])) for name, of in texts.items()},
        "is_deleted": [body is None for body in stored["body"]],
        "thread_is_deleted": [body is None for body in stored["thread_body"]],
        "comment_id": list(map(bare_id, stored["name"])),
        "parent_id": [bare_id(p) if p.startswith(COMMENT) else None for p in stored["parent"]],
        "branch_id": [branch and bare_id(branch) for branch in stored["branch"]],
        "tags": list(map(_tag_names, stored["tag_bits"])),
    }


@lru_cache(maxsize=4096)
def _tag_names(bits: int) -> str:
    given = from_bits(bits)
    return " ".join(name for name in TAG_NAMES if name in given)
