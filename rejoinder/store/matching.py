"""A `Search` as SQL."""

import re
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from rejoinder.domain.post import bare_id
from rejoinder.domain.tags import to_bits
from rejoinder.domain.text import storable
from rejoinder.search import ABUSE_MEASURES, Search, tags_named
from rejoinder.store.schema import IS_REMOVED, posts, taggings
from rejoinder.store.versions import of_version

parents = taggings.alias("parents")

# Phones type these for each other.
_ALIKE = {mark: marks for marks in ("'‘’ʼ", '"“”„') for mark in marks}


def matching(search: Search, version: str | None, *columns: Any) -> sa.Select[*tuple[Any, ...]]:
    is_outer = search.is_removed or search.untagged_too
    found = (
        sa.select(*columns)
        .select_from(posts.join(taggings, is_tagging(version), isouter=is_outer))
        .where(*in_scope(search))
    )
    if is_outer:
        found = found.where(posts.c.parent.is_not(None))
    if search.is_removed:
        found = found.where(IS_REMOVED)
    if search.is_scored:
        found = found.where(taggings.c.responsiveness.is_not(None))
    if search.text:
        found = found.where(_says(storable(search.text)))
    if search.tag:
        found = found.where(_is_marked(taggings, search.tag))
    if search.parent_tag:
        found = found.where(sa.exists().where(is_parent(), _is_marked(parents, search.parent_tag)))
    if search.stance:
        found = found.where(taggings.c.stance == search.stance)
    return found


def in_scope(search: Search) -> Iterator[sa.ColumnElement[bool]]:
    """The parts of it that need no results."""
    if search.subreddits:
        yield posts.c.subreddit.in_(search.subreddits)
    if search.since:
        yield posts.c.created_at >= search.since
    if search.before:
        yield posts.c.created_at < search.before
    if search.thread_id:
        yield posts.c.thread_id == bare_id(search.thread_id)


def is_tagging(version: str | None) -> sa.ColumnElement[bool]:
    return sa.and_(taggings.c.name == posts.c.name, of_version(taggings, version))


def _says(text: str) -> sa.ColumnElement[bool]:
    if text.isascii() and _ALIKE.keys().isdisjoint(text):
        return posts.c.body.icontains(text, autoescape=True)
    # SQLite knows the case of ASCII alone, and PostgreSQL's depends on its locale.
    spellings = ({c, c.lower(), c.upper(), *_ALIKE.get(c, "")} for c in text)
    letters = ("|".join(map(re.escape, sorted(each))) for each in spellings)
    return posts.c.body.regexp_match("".join(f"(?:{letter})" for letter in letters))


def is_parent() -> sa.ColumnElement[bool]:
    return sa.and_(
        parents.c.name == posts.c.link, parents.c.model_version == taggings.c.model_version
    )


def _is_marked(table: sa.FromClause, name: str) -> sa.ColumnElement[bool]:
    kinds = ABUSE_MEASURES.get(name.lower())
    return table.c.abuse.in_(kinds) if kinds else has_tag(table, tags_named(name))


def has_tag(table: sa.FromClause, tags: frozenset[str]) -> sa.ColumnElement[bool]:
    return table.c.tag_bits.bitwise_and(to_bits(tags)) != 0
