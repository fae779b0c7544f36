"""A pasted exchange, in which each post answers the one before."""

import re

from rejoinder.domain.tagging import Turn
from rejoinder.errors import RejoinderError
from rejoinder_stream.sources.fields import MAX_TEXT_CHARACTERS
from rejoinder_stream.sources.speech import unless_deleted

# The first of these that occurs separates the posts.
_SEPARATORS = (
    re.compile(r"^[ \t]*-{3,}[ \t]*$", re.M),
    re.compile(r"\n[ \t]*\n"),
    re.compile(r"\n"),
)
_SPEAKER = re.compile(r"((?:u/)?[\w-]{1,32}):\s+(.+)", re.DOTALL)


def parse_exchange(pasted: str) -> list[Turn]:
    text = "\n".join(pasted.replace("\0", "").splitlines()).strip()
    separator = next((s for s in _SEPARATORS if s.search(text)), _SEPARATORS[0])
    posts: list[str] = []
    is_open_quote = False
    for part in filter(None, map(str.strip, separator.split(text))):
        # A quote belongs with the words that answer it.
        posts.append(f"{posts.pop()}\n\n{part}" if is_open_quote else part)
        is_open_quote = separator is not _SEPARATORS[0] and part.splitlines()[-1].startswith(">")
    if not posts:
        raise RejoinderError("The exchange is empty. Give some posts with --- between them.")
    if max(map(len, posts)) > MAX_TEXT_CHARACTERS:
        raise RejoinderError(
            f"A post is longer than {MAX_TEXT_CHARACTERS:,} characters. Separate posts with ---."
        )

    # "Edit: ..." on one post is not a name, so names count only when every post has one.
    named = [match for post in posts if (match := _SPEAKER.fullmatch(post))]
    said = [(m[1], m[2]) for m in named] if len(named) == len(posts) else [(None, p) for p in posts]
    turns: list[Turn] = []
    for speaker, body in said:
        # As in a store, a deleted post is neither speech nor context.
        parent = len(turns) - 1 if turns and turns[-1].tags is None else None
        turns.append(Turn(body, parent, speaker, None if unless_deleted(body) else frozenset()))
    return turns
