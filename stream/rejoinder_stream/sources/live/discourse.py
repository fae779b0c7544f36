"""Discourse: a whole site, or a category with those inside it."""

from collections.abc import Mapping
from functools import partial

from cachetools import LRUCache

from rejoinder.domain.post import Content, Post, Site, parse_name
from rejoinder.pseudonyms import Pseudonyms
from rejoinder_stream.sources.fields import Fields
from rejoinder_stream.sources.html import html_to_markdown
from rejoinder_stream.sources.live.addresses import Address
from rejoinder_stream.sources.live.clock import Clock
from rejoinder_stream.sources.live.http import JsonApi, Reply
from rejoinder_stream.sources.live.listings import Listing, Page
from rejoinder_stream.sources.live.protocol import Batch, UnavailableError
from rejoinder_stream.sources.live.records import number, seconds
from rejoinder_stream.sources.speech import post_content

_PAGE_SIZE = 50
_LATE_SECONDS = 3600  # a post that was hidden or unlisted comes back in its old place
_REGULAR, _WHISPER = 1, 4  # as `post_type`
_MOST_CATEGORY_LEVELS = 3


def is_discourse(api: JsonApi) -> bool:
    """Asks a site for its latest posts, and tells by the answer or the refusal."""
    reply = api.get("posts.json")
    return "latest_posts" in reply.fields or (reply.status == 403 and _is_refusal(reply))


def _is_refusal(reply: Reply) -> bool:
    """Whether Discourse itself says no, and not something in front of it."""
    return reply.status in (403, 404, 410) and "error_type" in reply.fields


class Discourse:
    """Follows a site through its one list of latest posts."""

    lookup_size = 1

    def __init__(self, site: str, api: JsonApi, pseudonyms: Pseudonyms, clock: Clock) -> None:
        # A reply names its parent by its number in the topic, so posts are named by that too.
        self.site = Site(site, numbers_by_thread=True)
        self._api = api
        self._pseudonyms = pseudonyms
        self._clock = clock
        self._followed: dict[int, str | None] = {}
        self._categories: LRUCache[int, Fields] = LRUCache(2000)

    def feeds(self, address: Address) -> list[Listing]:
        if address.community:
            if address.number is None:
                raise UnavailableError("lacks the category's number: copy its whole address")
            if "slug" not in self._category(address.number):
                del self._categories[address.number]
                raise UnavailableError("is not a category that can be read here: check its address")
            self._followed[address.number] = address.community
        key = f"discourse {self.site.name} {address.number or 'all'}"
        fetch = partial(self._page, address.number)
        return [Listing(key, address.subreddit, fetch, self._clock, _LATE_SECONDS)]

    def look_up(self, wanted: Mapping[str, Post | None]) -> Batch:
        batch = Batch()
        for name, stored in wanted.items():
            parsed = parse_name(name)
            # A post that is fetched alone has neither its topic's title nor its category.
            needs_topic = not (parsed.is_comment and stored)
            paths = [f"t/{parsed.thread or parsed.id}.json"] * needs_topic
            paths += [f"posts/by_number/{parsed.thread}/{parsed.id}.json"] * parsed.is_comment
            replies = [self._api.get(path) for path in paths]
            if any(map(_is_refusal, replies)):
                batch.gone.append(name)
                continue
            if parsed.is_comment:
                replies[-1].require("id", int)
                records = [replies[-1].json]
            else:
                listed = replies[0].require("post_stream", dict).get("posts")
                records = listed[:1] if isinstance(listed, list) else []
            for record in records:
                self._add(batch, record, replies[0].fields)
        return batch

    def _page(self, category: int | None, before: str | None) -> Page:
        reply = self._api.get("posts.json", {"before": before})
        if _is_refusal(reply):
            raise UnavailableError("is for members only: check REJOINDER_DISCOURSE_API_KEYS")
        page = Page(Batch(), None)
        for record in reply.require("latest_posts", list)[:_PAGE_SIZE]:
            with page.batch.rejecting(self._label(record)):
                fields = Fields(record)
                page.cursor = number(fields, "id")
                page.times.append(fields.time("created_at"))
                # Discourse cannot list one category's posts.
                if category is None or category in self._lineage(fields.get("category_id")):
                    self._add(page.batch, record, fields)
        return page

    def _add(self, batch: Batch, record: object, topic: Fields) -> None:
        with batch.rejecting(self._label(record)):
            if (fields := Fields(record)).get("post_type") != _WHISPER:
                batch.posts.append(self._post(fields, topic))

    def _post(self, record: Fields, topic: Fields) -> Post:
        thread, place = number(record, "topic_id"), number(record, "post_number")
        created_at, user = record.time("created_at"), record.get("user_id")
        is_deleted = record.get("user_deleted") is True
        is_removed = not is_deleted and bool(record.get("hidden") or record.get("deleted_at"))
        updated_at = seconds(record, "updated_at")
        is_notice = record.get("post_type") != _REGULAR or (isinstance(user, int) and user < 0)
        content = Content(is_removed=is_removed, is_notice=is_notice)
        if not (is_deleted or is_removed):
            # In `raw`, a quote is markup that no reader of Markdown knows.
            text, author = html_to_markdown(record.text("cooked")), record.text("username")
            content = post_content(
                text, author, self._pseudonyms, self.site.name, is_notice=is_notice
            )
            content["title"] = topic.text("topic_title", "title") if place == "1" else None
        content["edited_at"] = updated_at if updated_at > created_at.timestamp() else 0
        content["retrieved_at"] = int(self._clock.time())
        content["url"] = f"{self._api.root}/t/-/{thread}/{place}"  # a slug would outlive a deletion

        community = self._community(topic.get("category_id"))
        if place == "1":
            return self.site.submission(thread, community, created_at, **content)
        content["source_id"] = number(record, "id")
        is_top_level = record.get("reply_to_post_number") in (None, 1)
        parent = None if is_top_level else number(record, "reply_to_post_number")
        return self.site.comment(place, parent, thread, community, created_at, **content)

    def _community(self, category: object) -> str | None:
        """Gives the category that a post is followed in, or else its own."""
        lineage = self._lineage(category)
        if followed := [self._followed[each] for each in lineage if each in self._followed]:
            return followed[0]
        own = self._category(lineage[0]) if lineage else Fields({})
        return own.name("slug") if own.get("slug") else None

    def _lineage(self, category: object) -> list[int]:
        """Gives a category's number, and those of the categories around it."""
        lineage: list[int] = []
        while type(category) is int and len(lineage) < _MOST_CATEGORY_LEVELS:
            lineage.append(category)
            category = self._category(category).get("parent_category_id")
        return lineage

    def _category(self, id_: int) -> Fields:
        if id_ not in self._categories:
            reply = self._api.get(f"c/{id_}/show.json")
            about = {} if _is_refusal(reply) else reply.require("category", dict)
            kept = {key: about[key] for key in ("slug", "parent_category_id") if key in about}
            self._categories[id_] = Fields(kept)
        return self._categories[id_]

    def _label(self, record: object) -> str:
        id_ = record.get("id") if isinstance(record, dict) else None
        return f"{self.site.name} post {id_!a:.40}"
