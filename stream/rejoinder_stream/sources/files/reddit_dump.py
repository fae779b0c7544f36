"""Reddit's own flat records, of which a filter may keep very few."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any, ClassVar

import msgspec

from rejoinder.domain.post import REDDIT, Post, Rejection, Site, bare_id
from rejoinder.pseudonyms import Pseudonyms
from rejoinder_stream.sources.fields import Fields, UnreadableError
from rejoinder_stream.sources.files.dumps import MAX_RECORD_CHARACTERS, DamagedError, FilePath
from rejoinder_stream.sources.files.json_file import JsonFile, decode, json_texts
from rejoinder_stream.sources.reddit_json import parse_post
from rejoinder_stream.sources.source import Selection

_REDDIT = Site(REDDIT)
_NESTS = "it holds its replies inside it, unlike the records before; give it in a file of its own"


class _Place(msgspec.Struct, gc=False):
    """The few keys that a selection looks at. The decoder passes over the rest."""

    id: str
    community: str = msgspec.field(name="subreddit")
    created_utc: Any
    link_id: str | None = None
    site: ClassVar[str] = REDDIT
    has_time: ClassVar[bool] = True

    @property
    def is_comment(self) -> bool:
        return self.link_id is not None

    @property
    def subreddit(self) -> str:
        return _REDDIT.subreddit(self.community.strip())

    @property
    def thread_id(self) -> str:
        return bare_id((self.link_id or self.id).strip())

    @property
    def created_at(self) -> datetime:
        return Fields({"created_utc": self.created_utc}).time("created_utc")


_PLACES = msgspec.json.Decoder(_Place)


class _NestedError(UnreadableError):
    """Only the reader of tables follows a record's replies."""


class RedditDump(JsonFile):
    def __init__(self, path: FilePath, pseudonyms: Pseudonyms, site: Site | None) -> None:
        def parse(record: Fields) -> Post:
            replies = record.get("replies", "comments", "children")
            if replies and isinstance(replies, list | dict):
                raise _NestedError(_NESTS)
            return parse_post(record, pseudonyms, site=site or _REDDIT)

        super().__init__(path, parse)

    def is_one(self, records_tried: int) -> bool:
        """Whether the file starts as a dump does, and so can be read in one pass."""
        posts, faults = [], []
        for _, text, _ in islice(json_texts(self, MAX_RECORD_CHARACTERS), records_tried):
            try:
                posts.append(self._parse(Fields(decode(text, MAX_RECORD_CHARACTERS))))
            except _NestedError:
                return False
            except UnreadableError as error:
                faults.append(error)
                if isinstance(text, str) and len(text) > MAX_RECORD_CHARACTERS:
                    break  # getting past it could take long
        if not posts:
            return any(isinstance(fault, DamagedError) for fault in faults)
        return len(posts) >= len(faults) or any(post and post.is_comment for post in posts)

    def skim(
        self, selection: Selection, after: int
    ) -> Iterator[tuple[Post | Rejection | None, int, float]]:
        """Reads as `read` does, but gives None for a record that plainly is not selected."""
        if selection.site not in (None, REDDIT) or selection == Selection(site=selection.site):
            yield from self.read(after)
            return
        for number, text, progress in json_texts(self, MAX_RECORD_CHARACTERS):
            if number <= after:
                continue
            if isinstance(text, str) and _is_left_out(text, selection):
                yield None, number, progress
            elif entry := self._entry(number, text, progress):
                yield entry


def _is_left_out(record: str, selection: Selection) -> bool:
    try:
        return not selection.keeps(_PLACES.decode(record))
    except (msgspec.DecodeError, UnicodeError, RecursionError, UnreadableError):
        return False  # the full reading repairs it, or says what is wrong
