"""What the columns of a table of comments may be called."""

from collections.abc import Collection, Sequence

from rejoinder_stream.sources.fields import UnreadableError

_ALIASES = {
    "id": "id comment_id message_id utterance_id reply_id",
    "parent": "parent_id parent parent_comment_id reply_to reply_to_id in_reply_to in_reply_to_id",
    "thread": "thread_id link_id submission_id conversation_id topic_id discussion_id thread",
    "author": "author username user_name user speaker author_name author_id user_id poster",
    "text": "body text content message comment comment_text comment_body",
    "time": "created_utc created_at timestamp created datetime date_time posted_at date time",
    "forum": "subreddit forum community board",
    "site": "site",
    "url": "permalink comment_url post_url url",
    "title": "title thread_title topic_title link_title subject",
    "edited": "edited_at edited updated_at modified_at",
    "deleted": "is_deleted deleted",
    "removed": "is_removed removed",
}
NAMES = {role: names.split() for role, names in _ALIASES.items()}

LACKS_A_COLUMN = "it needs a column"

_REQUIRED = ("id", "parent", "thread", "text", "time")
_EITHER = "post_id"  # a comment's own id in some forums, and its thread's in others
# Any of several columns for these will do. For the rest, the wrong one would give wrong results.
_INTERCHANGEABLE = ("author", "forum", "url", "title", "time", "edited", "deleted", "removed")


def looks_like_a_header(columns: Collection[str]) -> bool:
    return len(_candidates(columns)) >= 3


def roles_of(columns: Sequence[str]) -> dict[str, list[str]]:
    """Each role's column. Only a date and a time of day make two."""
    found = _candidates(columns)
    for role in _REQUIRED:
        if role not in found:
            empty = ", which may be empty" * (role == "parent")
            raise UnreadableError(f"{LACKS_A_COLUMN} such as {NAMES[role][0]}{empty}")
    for role, names in found.items():
        if columns.count(names[0]) > 1 or (len(names) > 1 and role not in _INTERCHANGEABLE):
            raise UnreadableError(
                f"both {names[0]} and {names[-1]} could be the {role}; rename one"
            )
    return {role: n if n == ["date", "time"] else n[:1] for role, n in found.items()}


def _candidates(columns: Collection[str]) -> dict[str, list[str]]:
    spelled = {column.replace("_", ""): column for column in columns}  # parentId is parent_id
    found = {
        role: [spelled[key] for name in names if (key := name.replace("_", "")) in spelled]
        for role, names in NAMES.items()
    }
    if either := spelled.get(_EITHER.replace("_", "")):
        role = "thread" if found["id"] else "id"
        found[role] = found[role] or [either]
    return {role: names for role, names in found.items() if names}
