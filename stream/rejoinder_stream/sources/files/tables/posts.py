"""Makes posts of a table's completed rows."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from rejoinder.domain.post import (
    REDDIT,
    SECOND_HAND,
    UNKNOWN_TIME,
    Content,
    Post,
    Site,
    reddit_url,
)
from rejoinder.pseudonyms import Pseudonyms
from rejoinder_stream.sources.fields import Fields, UnreadableError
from rejoinder_stream.sources.files.links import as_exported
from rejoinder_stream.sources.files.markup import as_markdown, unescaped
from rejoinder_stream.sources.files.tables.columns import Cells
from rejoinder_stream.sources.files.tables.formats import Row
from rejoinder_stream.sources.files.tables.structure import (
    id_in,
    is_nobody,
    without_decimals,
    without_reply_mark,
)
from rejoinder_stream.sources.files.tables.survey import Survey
from rejoinder_stream.sources.speech import post_content, unless_deleted

# A flag may be a date, and Excel saves TRUE in the user's language.
_SET = re.compile(
    r"true|t|yes|y|x|1([.,]0+)?|moderator|admin|wahr|vrai|vero|verdadero|verdadeiro|waar|sant|ja"
    r"|(?!000)\d{1,4}([./-])\d\d?\2\d.*|\d{9,}([.,]\d+)?",
    re.IGNORECASE,
)
_NOTICE_KINDS = ("service", "system", "pingback", "trackback")
_DISCOURSE_NOTICE_KINDS = ("2", "3", "4")


class Place(NamedTuple):
    site: Site
    community: str | None


class PostBuilder:
    def __init__(self, survey: Survey, pseudonyms: Pseudonyms, saved_at: int) -> None:
        self._survey = survey
        self._pseudonyms = pseudonyms
        self._saved_at = saved_at  # so that a later table brings its edits

    def comment(self, row: Row, place: Place) -> Post:
        cells, (site, community) = row.cells, place
        ids = Fields({role: id_in(cells[role]) or None for role in ("id", "parent", "thread")})
        thread, own = ids.name("thread"), ids.name("id")
        parent = None if self._survey.is_top_level(cells) else ids.name("parent")
        content, when = self._content(row, site), self._time(cells["time"])
        if cells.get("is_made_up") and site.name == REDDIT:
            # Such an id is unique only in its thread, and no address of Reddit's has it.
            content["source_id"] = own
            own, parent = f"{thread}_{own}", parent and f"{thread}_{parent}"
            post = site.comment(own, parent, thread, community, when, **content)
            return replace(post, url=reddit_url(post.subreddit, thread, None))
        # Where other records gave its thread, its id must not depend on them.
        if cells.get("is_implied") or row.columns.has_unique_ids:
            site = Site(site.name)
        return _restored(site.comment(own, parent, thread, community, when, **content), row)

    def submission(self, row: Row, place: Place) -> Post:
        cells = row.cells | {"text": row.cells.get("text") or row.cells.get("thread_body", "")}
        cells["time"] = cells["time"] or cells.get("thread_created_at", "")
        content = self._content(row._replace(cells=cells), place.site)
        title = Fields(cells).text("title")
        content["title"] = (
            unless_deleted(title if row.columns.is_export else unescaped(title)) or None
        )
        thread = Fields({"thread": id_in(cells["thread"]) or None}).name("thread")
        post = place.site.submission(thread, place.community, self._time(cells["time"]), **content)
        return _restored(post, row)

    def stand_in(self, row: Row, place: Place, answered_at: datetime) -> Post:
        """Makes as much of an opening post as a comment's row tells."""
        shared = {
            role: row.cells[role] for role in ("thread", "title", "site") if role in row.cells
        }
        told = {"text": "body", "author": "author", "url": "url", "source_id": "source_id"}
        cells = shared | {role: row.cells.get(f"thread_{name}", "") for role, name in told.items()}
        if not row.columns.is_export:
            cells["title"] = without_reply_mark(cells["title"])
        opening = self.submission(row._replace(cells=cells | {"time": ""}), place)
        opened_at = answered_at
        with suppress(UnreadableError):
            opened_at = self._survey.times.read(row.cells.get("thread_created_at", ""))
        # It is not the record of the opening post, so it must not delete that.
        content = {"body": opening.body or "", "is_removed": False, "is_notice": False}
        return replace(opening, created_at=opened_at, retrieved_at=SECOND_HAND, **content)  # type: ignore[arg-type]

    def _content(self, row: Row, site: Site) -> Content:
        cells, fields, is_export = row.cells, Fields(row.cells), row.columns.is_export
        text, is_removed = fields.text("text"), _is_set(cells, "removed")
        if not is_export:
            text = Fields({"text": as_markdown(text, self._survey.is_html)}).text("text")
        kind = without_decimals(cells.get("kind", "")).lower()
        kinds = _DISCOURSE_NOTICE_KINDS if "number" in cells else _NOTICE_KINDS
        content = post_content(
            text,
            without_decimals(fields.text("author")),
            self._pseudonyms,
            fields.name("site") if names_sites(row) else site.name,
            is_gone=is_removed or _is_set(cells, "deleted"),
            is_removed=is_removed,
            is_notice=_is_set(cells, "notice") or kind in kinds,
            is_export=is_export,
        )
        content["edited_at"] = self._edited_at(cells)
        content["retrieved_at"] = SECOND_HAND if is_export else self._saved_at
        content["may_be_older"] = not is_export
        content["url"] = cells.get("url")
        if cells.get("source_id"):
            content["source_id"] = fields.name("source_id")
        return content

    def _time(self, cell: str) -> datetime:
        return UNKNOWN_TIME if is_nobody(cell) else self._survey.times.read(cell)

    def _edited_at(self, cells: Cells) -> int:
        with suppress(UnreadableError):
            if cells.get("edited", "").lower() not in ("", "false"):
                return int(self._survey.times.read(cells["edited"]).timestamp())
        return int(_is_set(cells, "edited"))


def names_sites(row: Row) -> bool:
    """Whether it is from an export whose ids are qualified already."""
    return row.columns.is_export and "site" in row.columns


def _restored(post: Post, row: Row) -> Post:
    fields = Fields(row.cells)
    return as_exported(post, fields.name("site"), fields) if names_sites(row) else post


def _is_set(cells: Cells, flag: str) -> bool:
    return _SET.fullmatch(cells.get(flag, "")) is not None
