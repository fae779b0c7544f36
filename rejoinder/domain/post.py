"""Posts, as every source delivers them, and the rule for two copies of one.

A source makes its posts through a `Site`, from the ids that the site itself uses:

    site = Site("forum.example")
    site.submission("7", "town", opened_at, title="A new bridge?", body="", url=...)
    site.comment("12", None, "7", "town", written_at, body="Yes.", url=...)  # at top level
    site.comment(
        "13", "12", "7", "town", UNKNOWN_TIME,
        body="No.", author=pseudonyms.of("ann", site.name),
    )

That last post has the name `t1_13@forum.example`, the thread `7@forum.example` and the subreddit
`town@forum.example`, so it can share a store with any other site's. `parse_name` leads from a name
back to the site's own id, as a lookup needs. Reddit's ids and subreddits are not qualified.
"""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple, TypedDict, Unpack
from urllib.parse import quote, unquote

# The kind that starts a post's name, since a site may number the two kinds apart.
COMMENT = "t1_"
SUBMISSION = "t3_"

REDDIT = "reddit.com"

# As `created_at`: the source does not say. Such a comment is tagged, and kept out of trends.
UNKNOWN_TIME = datetime.fromtimestamp(0, UTC)

# As `retrieved_at`: a copy that was pieced together or altered, and so loses to any other.
SECOND_HAND = -1

_WEB_ADDRESS = re.compile(r'https?://[^\s\x00-\x1f\x7f-\x9f\ud800-\udfff<>"\\|]{1,2000}')
_SEPARATOR = re.compile("[%:@]")


def bare_id(name: str) -> str:
    """A name without its kind: the id that the views, exports and pages show."""
    return name[len(COMMENT) :] if name.startswith((COMMENT, SUBMISSION)) else name


@dataclass(frozen=True, slots=True)
class Post:
    """A comment or a submission. `Site` makes them."""

    name: str  # its kind and its id, which no other post in a store has
    parent: str | None  # a name; None for a submission
    thread_id: str
    subreddit: str  # its community, in any case: a store keeps the first spelling that it meets
    created_at: datetime  # in whole seconds of UTC, or UNKNOWN_TIME
    author: str | None = None  # `Pseudonyms.of(name, site)`; None where account or post is deleted
    title: str | None = None
    body: str | None = None  # Markdown; None is the tombstone of a deleted or removed post
    is_notice: bool = False  # from a bot, or a moderator speaking as one
    is_removed: bool = False  # by a moderator or the site, so a copy retrieved later restores it
    edited_at: int = 0  # epoch seconds; 0 is never
    retrieved_at: int = 0  # epoch seconds; 0 is unknown
    site: str = REDDIT  # a host, or a table's forum, in lower case
    source_id: str = ""  # the id that the site gave it, for merging results back
    url: str | None = None  # its permalink. It outlives a deletion, so it should spell no title
    is_final: bool = False  # removed, and also deleted or purged. Sources never set it
    former_author: str | None = None  # of a removed post or a deleted account's, for purges alone
    may_be_older: bool = False  # than `retrieved_at` says, since that is when its file was saved

    @property
    def id(self) -> str:
        return bare_id(self.name)

    @property
    def is_comment(self) -> bool:
        return self.name.startswith(COMMENT)

    @property
    def is_reply(self) -> bool:
        """Whether it answers a comment."""
        return self.parent is not None and self.parent.startswith(COMMENT)

    @property
    def is_deleted(self) -> bool:
        """Whether its text is gone, whoever took it."""
        return self.body is None

    @property
    def may_return(self) -> bool:
        """Whether it is only removed, so that it is worth fetching again."""
        return self.is_deleted and self.is_removed and not self.is_final

    @property
    def has_time(self) -> bool:
        return self.created_at != UNKNOWN_TIME

    @property
    def text(self) -> str:
        """All that a reply can answer. Empty when nothing is left."""
        return (
            f"{self.title}\n\n{self.body}"
            if self.title and self.body
            else self.title or self.body or ""
        )

    def is_unlike(self, other: "Post") -> bool:
        """Whether its writer, time and text all differ, as no two copies of one post do."""
        mine, theirs = ((p.author, p.has_time and p.created_at, p.body) for p in (self, other))
        return all(a and b and a != b for a, b in zip(mine, theirs, strict=True))


class Content(TypedDict, total=False):
    """The fields of a `Post` that a source passes through a `Site`. No `body` is a deletion."""

    author: str | None
    former_author: str | None
    title: str | None
    body: str | None
    is_notice: bool
    is_removed: bool
    edited_at: int
    retrieved_at: int
    may_be_older: bool
    source_id: str  # only where it differs from the id that replies name it by
    url: str | None  # dropped unless it is a web address. Reddit's is made from the ids


@dataclass(frozen=True, slots=True)
class Site:
    """Makes posts from one site's own ids. A name depends on nothing but the post's own record."""

    name: str  # REDDIT, a host with any port, or a table's forum. It is put in lower case
    numbers_by_thread: bool = False  # whether two threads may each have a comment 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", "_".join(self.name.lower().replace("@", " ").split()))

    def submission(
        self, id_: str, community: str | None, created_at: datetime, **content: Unpack[Content]
    ) -> Post:
        """The post that opens the thread `id_`. `community` is None on a site that has just one."""
        return self._post(self.submission_name(id_), None, id_, id_, community, created_at, content)

    def comment(
        self,
        id_: str,
        parent: str | None,
        thread: str,
        community: str | None,
        created_at: datetime,
        **content: Unpack[Content],
    ) -> Post:
        """A comment in `thread`. `parent` is the id of a comment, or None at top level."""
        name = self.comment_name(id_, thread)
        above = (
            self.submission_name(thread) if parent is None else self.comment_name(parent, thread)
        )
        return self._post(name, above, id_, thread, community, created_at, content)

    def submission_name(self, thread: str) -> str:
        return SUBMISSION + self.thread_id(thread)

    def comment_name(self, id_: str, thread: str) -> str:
        return COMMENT + self._qualified((thread, id_) if self.numbers_by_thread else (id_,))

    def thread_id(self, thread: str) -> str:
        return self._qualified((thread,))

    def subreddit(self, community: str | None) -> str:
        """What the store calls a community: use it for a `Gap` and for `status` too."""
        community = (community or self.name).removesuffix(f"@{REDDIT}")
        is_plain = self.name == REDDIT or community.lower().rpartition("@")[2] == self.name
        return community if is_plain else f"{community}@{self.name}"

    def _qualified(self, ids: tuple[str, ...]) -> str:
        if self.name == REDDIT:
            return ids[-1]
        escaped = (_SEPARATOR.sub(lambda sign: quote(sign[0]), id_) for id_ in ids)
        return f"{':'.join(escaped)}@{self.name}"

    def _post(
        self,
        name: str,
        parent: str | None,
        id_: str,
        thread: str,
        community: str | None,
        created_at: datetime,
        content: Content,
    ) -> Post:
        content.setdefault("source_id", id_)
        subreddit = self.subreddit(community)
        if self.name == REDDIT:
            content["url"] = reddit_url(subreddit, thread, parent and id_)
        elif not is_web_address(content.get("url") or ""):
            content["url"] = None
        thread_id = self.thread_id(thread)
        return Post(name, parent, thread_id, subreddit, created_at, site=self.name, **content)


class ParsedName(NamedTuple):
    site: str
    is_comment: bool
    id: str  # as the site gave it
    thread: str | None  # likewise; known only for a comment on a site that numbers by thread


def parse_name(name: str) -> ParsedName:
    """What a `Site` made this name of."""
    ids, is_qualified, site = bare_id(name).rpartition("@")
    if not is_qualified:
        return ParsedName(REDDIT, name.startswith(COMMENT), bare_id(name), None)
    thread, _, id_ = ids.rpartition(":")
    return ParsedName(site, name.startswith(COMMENT), unquote(id_), unquote(thread) or None)


def site_name(text: str) -> str:
    """The site that a person means by a name or an address."""
    host = text.strip().lower().rpartition("://")[2].partition("/")[0].removeprefix("www.")
    return REDDIT if host == "reddit" or host.endswith(f".{REDDIT}") else Site(host).name


def reddit_url(subreddit: str, thread: str, comment: str | None) -> str:
    if not f"{subreddit}{thread}{comment}".replace("_", "").isalnum():  # quoting is slow
        subreddit, thread = quote(subreddit, safe=""), quote(thread, safe="")
        comment = comment and quote(comment, safe="")
    address = f"https://www.{REDDIT}/r/{subreddit}/comments/{thread}/"
    return f"{address}_/{comment}/?context=3" if comment else address


def is_web_address(text: str) -> bool:
    """Whether a page or a webhook may safely link to it."""
    return _WEB_ADDRESS.fullmatch(text) is not None


@dataclass(frozen=True, slots=True)
class Rejection:
    """Where an unreadable record is, and why. It holds no text, so no deletion can miss it."""

    source: str
    position: int
    cause: str


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """How far a source has been read. It is committed with the posts that it covers."""

    source: str
    position: int


ANY_SUBREDDIT = "*"


@dataclass(frozen=True, slots=True)
class Gap:
    """A time for which some posts could not be collected."""

    subreddit: str  # in lower case, or ANY_SUBREDDIT
    started_at: datetime | None
    ended_at: datetime
    cause: str


def merge(one: Post, other: Post) -> Post:
    """What two copies of a post come to, in whichever order they arrive."""
    newest = max(one, other, key=_revision)
    newest = replace(newest, url=newest.url or one.url or other.url)
    gone = [copy for copy in (one, other) if copy.is_deleted]
    authors = filter(None, (one.author, other.author, one.former_author, other.former_author))
    writer = max(authors, default=None)
    if not gone:
        return replace(newest, former_author=None if newest.author else writer)
    earlier, later = sorted((one, other), key=lambda copy: copy.retrieved_at)
    # A removal whose time is unknown may be the later news, so it stands.
    is_approved = earlier.may_return and 0 < earlier.retrieved_at < later.retrieved_at
    if is_approved and later.text and not (later.is_deleted or later.may_be_older):
        return replace(later, url=newest.url, former_author=None if later.author else writer)
    is_removed = any(copy.is_removed for copy in gone)
    may_return = all(copy.may_return for copy in gone)
    return replace(
        newest,
        body=None,
        author=None,
        former_author=writer if may_return else None,
        # Reddit goes on showing the title of a deleted submission, unless that was deleted too.
        title=None if any(copy.title is None for copy in gone) else newest.title,
        is_removed=is_removed,
        is_final=is_removed and not may_return,
        retrieved_at=later.retrieved_at,
    )


def _revision(post: Post) -> tuple[object, ...]:
    # A comment cannot be edited to nothing, so an empty copy is a damaged one and loses.
    is_whole = not (post.is_comment and post.body == "")
    tie_break = (post.author is None, post.text, post.author, post.is_notice, post.url or "")
    return (is_whole, post.edited_at, post.retrieved_at, not post.may_be_older, *tie_break)
