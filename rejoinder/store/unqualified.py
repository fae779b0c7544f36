"""Threads from other sites that were stored before 0.4.0, under ids that name no site.

A stored id never changes, so a copy that arrives for such a thread takes the old ids. Otherwise
a table that is replayed after the upgrade would be stored twice.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa

from rejoinder.domain.post import COMMENT, REDDIT, SUBMISSION, Post, parse_name
from rejoinder.store.bulk import among
from rejoinder.store.communities import Communities
from rejoinder.store.posts import Posts
from rejoinder.store.schema import posts

_IN_USE = sa.select(*posts.c["name", "link", "thread_id", "subreddit"]).where(
    among(posts.c.name, "names") | among(posts.c.link, "names")
)
_ANY_STORED = sa.select(sa.exists().where(among(posts.c.thread_id, "threads")))


def with_stored_ids(connection: sa.Connection, copies: Sequence[Post]) -> Sequence[Post]:
    """Return the copies, renamed where their thread is stored under unqualified ids."""
    threads: dict[tuple[str, str], list[Post]] = defaultdict(list)
    for copy in copies:
        if copy.site != REDDIT and copy.thread_id.endswith(f"@{copy.site}"):
            threads[copy.site, parse_name(SUBMISSION + copy.thread_id).id].append(copy)
    if not threads or not connection.scalar(_ANY_STORED, {"threads": [t for _, t in threads]}):
        return copies
    renamed: dict[Post, Post] = {}
    for (_, thread), members in threads.items():
        if subreddit := _stored_subreddit(connection, thread, members):
            renamed |= _renamed(connection, thread, subreddit, members)
    return [renamed.get(copy, copy) for copy in copies]


def _stored_subreddit(connection: sa.Connection, thread: str, copies: list[Post]) -> str | None:
    """Where the store has this thread, as against another site's with the same id."""
    site, community = copies[0].site, copies[0].subreddit
    namesakes = {community, community.removesuffix(f"@{site}")}
    guessed = Communities(connection).with_guessed_site(namesakes)
    is_ours = (posts.c.site == site) | posts.c.subreddit.in_(guessed)
    ours = sa.select(posts.c.subreddit).where(posts.c.thread_id == thread, is_ours)
    if subreddit := connection.scalar(ours.limit(1)):
        return str(subreddit)
    # The file has been renamed, or is now given a site: only the posts themselves can tell.
    copy_of = {old: copy for copy in copies for old in _old_names(copy.name, thread)}
    twins = {
        stored.post.subreddit
        for name, stored in Posts(connection).named(copy_of).items()
        if (stored.post.thread_id, stored.post.created_at, stored.post.text)
        == (thread, copy_of[name].created_at, copy_of[name].text)
    }
    return min(Communities(connection).with_guessed_site(twins), default=None)


def _renamed(
    connection: sa.Connection, thread: str, subreddit: str, copies: list[Post]
) -> dict[Post, Post]:
    names = {name for copy in copies for name in (copy.name, copy.parent) if name}
    candidates = [old for name in names for old in _old_names(name, thread)]
    rows = connection.execute(_IN_USE, {"names": candidates}).all()
    ours = [row for row in rows if (row.thread_id, row.subreddit) == (thread, subreddit)]
    taken = {row.name for row in rows} - {row.name for row in ours}
    # A name is in use too where a stored reply still waits for it.
    in_use = {name for row in ours for name in (row.name, row.link)} - taken
    in_use.add(SUBMISSION + thread)
    stored_as = {
        name: next((old for old in _old_names(name, thread) if old in in_use), name)
        for name in names
    }
    return {
        copy: replace(
            copy,
            name=stored_as[copy.name],
            parent=copy.parent and stored_as[copy.parent],
            thread_id=thread,
            subreddit=subreddit,
        )
        for copy in copies
    }


def _old_names(name: str, thread: str) -> tuple[str, ...]:
    parsed = parse_name(name)
    if not parsed.is_comment:
        return (SUBMISSION + thread,)
    return f"{COMMENT}{thread}.{parsed.id}", COMMENT + parsed.id
