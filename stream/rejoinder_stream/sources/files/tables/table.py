"""Makes posts of a table's rows, whether they come from a file or from a DataFrame."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

from rejoinder.domain.post import (
    REDDIT,
    SECOND_HAND,
    UNKNOWN_TIME,
    Content,
    Post,
    Site,
    reddit_url,
    site_name,
)
from rejoinder.pseudonyms import Pseudonyms
from rejoinder_stream.sources.fields import Fields, UnreadableError
from rejoinder_stream.sources.files.links import as_exported
from rejoinder_stream.sources.files.markup import as_markdown, unescaped
from rejoinder_stream.sources.files.tables.rows import Row, is_nobody, without_decimals
from rejoinder_stream.sources.files.tables.survey import Rows, Survey, ThreadKey, thread_key
from rejoinder_stream.sources.files.tables.threads import REPLY_MARK, Thread
from rejoinder_stream.sources.speech import post_content, unless_deleted

# A flag may be a date, and Excel saves TRUE in the user's language.
_SET = re.compile(
    r"true|t|yes|y|x|1([.,]0+)?|moderator|admin|wahr|vrai|vero|verdadero|verdadeiro|waar|sant|ja"
    r"|(?!000)\d{1,4}([./-])\d\d?\2\d.*|\d{9,}([.,]\d+)?",
    re.IGNORECASE,
)
_SPREADSHEET_HARMS = {
    "overwritten": re.compile(r"#(NAME|NOME?|¿NOMBRE|NAAM)\?|#(VALUE|WERT|ERROR)!"),
    "rounded": re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE),
}
_NOTICE_KINDS = ("service", "system", "pingback", "trackback")
_DISCOURSE_NOTICE_KINDS = ("2", "3", "4")
_NOT_REDDITS = (
    "it is marked as Reddit's, but its threads share comment ids; name its forum with --site"
)


class _Place(NamedTuple):
    site: Site
    community: str | None


class Table:
    """Surveys its rows once, when first asked, and then makes the posts of any one."""

    def __init__(
        self,
        rows: Rows,
        forum: str,
        pseudonyms: Pseudonyms,
        site: Site | None = None,
        saved_at: int = 0,
        is_uniform: bool = True,
    ) -> None:
        """`forum` serves where the rows name none. `saved_at` lets a later table bring edits."""
        self.site_suffix = ""  # tells a site that was only guessed from another of its name
        self.companions: list[Self] = []  # those that hold its threads' opening posts
        self._rows, self._forum, self._is_uniform = rows, forum, is_uniform
        self._pseudonyms, self._given_site, self._saved_at = pseudonyms, site, saved_at
        # For an opening post whose comments are in other tables: each with their site and forum.
        self._homes: dict[ThreadKey, list[tuple[Table, str, str]]] = {}

    @cached_property
    def survey(self) -> Survey:
        survey = Survey(self._rows, self._forum, self._is_uniform)
        is_export = survey.comment_columns and survey.comment_columns.is_export
        if survey.repeats_ids and not is_export and self._site_of_all(survey) == REDDIT:
            raise UnreadableError(_NOT_REDDITS)
        return survey

    @property
    def guessed_sites(self) -> set[str]:
        """The sites that are named only after the file or a forum, without the suffix."""
        try:
            threads = () if self._site_of_all(self.survey) else self.survey.threads.items()
        except UnreadableError:  # reading it will say so
            return set()
        return {Site(each.forum or self._forum).name for (site, *_), each in threads if not site}

    def take_openings_from(self, others: Iterable[Self]) -> None:
        """Has tables of opening posts put each where the comments on it are. The first one wins."""
        offered = defaultdict(list)
        for other in others:
            for theirs, opened in other.survey.threads.items():
                if opened.opening is not None:
                    offered[theirs[-1]].append((other, theirs, opened))
        for ours, thread in self.survey.threads.items():
            offers = (each for each in offered[ours[-1]] if _may_be_one(ours, each[1]))
            if thread.title or not (offer := next(offers, None)):
                continue
            other, theirs, opened = offer
            self.companions += [other] * (other not in self.companions)
            if self._site_of_all(self.survey):  # so the forum is no part of any id
                thread.forum = thread.forum or opened.forum
            homes = other._homes.setdefault(theirs, [])  # with none, its row gives no post
            if thread.opening is None:
                homes.append((self, ours[0], thread.forum))
            else:
                thread.title = opened.title

    def posts(self, row: Row) -> list[Post]:
        """Gives the row's own post, after any opening post that its title stands in for."""
        _require_sound(row)
        thread = self.survey.threads[key := thread_key(row)]
        if thread.is_opened_by(row):
            if "text" not in row and thread.has_text:
                return []
            row["title"] = row["title"] or thread.title
            if key in self._homes:
                places = dict.fromkeys(home._place(*names) for home, *names in self._homes[key])
                return [self._submission(row, place) for place in places]
            return [self._submission(row, self._place_of(row, thread))]
        comment = self._comment(row, thread, place := self._place_of(row, thread))
        if thread.opening is None and thread.stand_in == row.position:
            return [self._stand_in(row, place, comment.created_at), comment]
        return [comment]

    def _comment(self, row: Row, within: Thread, place: _Place) -> Post:
        site, community = place
        thread, own = _checked("thread", row.thread), _checked("id", row.id)
        parent = None if within.is_top_level(row) else _checked("parent", row.parent)
        content, when = self._content(row, site), self._time(row["time"])
        # A made-up id is unique only in its thread, and no address of Reddit's has it.
        if parent and row.has_made_up_parent and site.name == REDDIT:
            parent = f"{thread}_{parent}"
        if row.is_made_up and site.name == REDDIT:
            content["source_id"] = own
            post = site.comment(f"{thread}_{own}", parent, thread, community, when, **content)
            return replace(post, url=reddit_url(post.subreddit, thread, None))
        # Where other records gave its thread, its id must not depend on them.
        if row.is_implied or row.columns.has_unique_ids:
            site = Site(site.name)
        return _restored(site.comment(own, parent, thread, community, when, **content), row)

    def _submission(self, row: Row, place: _Place) -> Post:
        row["text"] = row["text"] or row["thread_body"]
        content, title = self._content(row, place.site), Fields(row).text("title")
        title = title if row.columns.is_export else unescaped(title)
        content["title"] = unless_deleted(title) or None
        thread = _checked("thread", row.thread)
        when = self._time(row["time"] or row["thread_created_at"])
        return _restored(place.site.submission(thread, place.community, when, **content), row)

    def _stand_in(self, row: Row, place: _Place, answered_at: datetime) -> Post:
        """Makes as much of an opening post as a comment's row tells."""
        cells = {role: row[role] for role in ("thread", "title", "site", "thread_body")}
        cells |= {role: row[f"thread_{role}"] for role in ("author", "url", "source_id")}
        if not row.columns.is_export:
            cells["title"] = REPLY_MARK.sub("", cells["title"])
        opening, opened_at = self._submission(Row(row.columns, cells), place), answered_at
        with suppress(UnreadableError):
            opened_at = self.survey.times.read(row["thread_created_at"])
        # It is not the record of the opening post, so it must not delete that.
        opening = replace(opening, body=opening.body or "", is_removed=False, is_notice=False)
        return replace(opening, created_at=opened_at, retrieved_at=SECOND_HAND)

    def _content(self, row: Row, site: Site) -> Content:
        fields, is_export = Fields(row), row.columns.is_export
        text = fields.text("text")
        is_removed = _is_set(row["removed"]) or row["status"].lower() in ("spam", "trash")
        if not is_export:
            text = Fields({"text": as_markdown(text, self.survey.is_html)}).text("text")
        kind = without_decimals(row["kind"]).lower()
        notices = _DISCOURSE_NOTICE_KINDS if "number" in row else _NOTICE_KINDS
        content = post_content(
            text,
            without_decimals(fields.text("author")),
            self._pseudonyms,
            fields.name("site") if _names_sites(row) else site.name,
            is_gone=is_removed or _is_set(row["deleted"]),
            is_removed=is_removed,
            is_notice=_is_set(row["notice"]) or kind in notices,
            is_export=is_export,
        )
        content["edited_at"] = self._edited_at(row["edited"])
        content["retrieved_at"] = SECOND_HAND if is_export else self._saved_at
        content |= {"may_be_older": not is_export, "url": row["url"]}
        if row["source_id"]:
            content["source_id"] = fields.name("source_id")
        return content

    def _time(self, cell: str) -> datetime:
        return UNKNOWN_TIME if is_nobody(cell) else self.survey.times.read(cell)

    def _edited_at(self, cell: str) -> int:
        with suppress(UnreadableError):
            if cell.lower() not in ("", "false"):
                return int(self.survey.times.read(cell).timestamp())
        return int(_is_set(cell))

    def _site_of_all(self, survey: Survey) -> str | None:
        """Gives the site of every row, where the user or the table as a whole names one."""
        if self._given_site:
            return self._given_site.name
        return REDDIT if survey.is_reddits else None

    def _place_of(self, row: Row, thread: Thread) -> _Place:
        forum = row["forum"] or thread.forum
        if _names_sites(row):
            return _checked_place(REDDIT, forum or self._forum)  # which leaves ids as they stand
        return self._place(row["site"], forum)

    def _place(self, site: str, forum: str) -> _Place:
        if site := self._site_of_all(self.survey) or site_name(site):
            return _checked_place(site, forum or (self._forum if site == REDDIT else ""))
        guess = (forum or self._forum) + self.site_suffix
        return _checked_place(guess, forum or guess)


def _require_sound(row: Row) -> None:
    if row.fault:
        raise UnreadableError(row.fault)
    for role in ("id", "parent", "thread", "time", "text"):
        for harm, pattern in _SPREADSHEET_HARMS.items():
            if pattern.fullmatch(row[role]):
                raise UnreadableError(
                    f"a spreadsheet has {harm} the {role}; save that column as text"
                )
    if row.is_numbered and not (row["id"].isascii() and row["id"].isdecimal()):
        raise UnreadableError("the post's number is not a whole number")


def _may_be_one(one: ThreadKey, other: ThreadKey) -> bool:
    return all(a == b for a, b in zip(one, other, strict=True) if a and b)


def _checked(role: str, name: str) -> str:
    return Fields({role: name or None}).name(role)


@lru_cache(maxsize=1024)
def _checked_place(site: str, forum: str) -> _Place:
    site, forum = ("_".join(n.split()).removeprefix("/").removeprefix("r/") for n in (site, forum))
    community = _checked("forum", forum) if forum else None
    # Whether ids repeat shows only in other rows, and a later table may be the first to have them.
    return _Place(Site(_checked("site", site), numbers_by_thread=True), community)


def _names_sites(row: Row) -> bool:
    """Whether it is from an export whose ids are qualified already."""
    return row.columns.is_export and "site" in row.columns


def _restored(post: Post, row: Row) -> Post:
    return as_exported(post, Fields(row).name("site"), Fields(row)) if _names_sites(row) else post


def _is_set(cell: str) -> bool:
    return _SET.fullmatch(cell) is not None
