"""Lemmy: API v3 up to version 0.19, and v4 from 1.0."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from cachetools import TTLCache

from rejoinder.domain.post import Content, Post, Site, parse_name
from rejoinder.domain.text import storable
from rejoinder.errors import OutageError
from rejoinder.pseudonyms import Pseudonyms
from rejoinder_stream.sources.fields import Fields, UnreadableError
from rejoinder_stream.sources.live.addresses import Address
from rejoinder_stream.sources.live.clock import Clock
from rejoinder_stream.sources.live.http import JsonApi, Reply
from rejoinder_stream.sources.live.listings import Listing, Page
from rejoinder_stream.sources.live.protocol import Batch, UnavailableError
from rejoinder_stream.sources.live.records import number, seconds
from rejoinder_stream.sources.speech import post_content

_PAGE_SIZE = 50
_LATE_SECONDS = 3600  # a comment from another instance keeps the time at which it was written
_VERSION_SECONDS = 3600
_ERASED = "*Permanently Deleted*"
_NOT_FOUND = ("not_found", "couldnt_find_comment", "couldnt_find_post", "couldnt_find_community")


def api_version(api: JsonApi) -> int | None:
    """Asks a site which of Lemmy's APIs to use. Gives None where it is not Lemmy."""
    for path in ("api/v3/site", "api/v4/site"):
        about = _unless_limited(api, api.get(path)).fields
        if "site_view" in about and isinstance(release := about.get("version"), str):
            # 1.0 still answers on v3, but there it gives the first page whichever is asked for.
            return 3 if release.removeprefix("v").startswith("0.") else 4
    return None


def _unless_limited(api: JsonApi, reply: Reply) -> Reply:
    if reply.fields.get("error") == "rate_limit_error":  # v3 says so with a 400
        api.session.limiter.pause()
        raise OutageError(f"{reply.forum} asks for fewer requests.")
    return reply


class Lemmy:
    """Follows a community or a whole instance."""

    lookup_size = 1

    def __init__(self, site: str, api: JsonApi, pseudonyms: Pseudonyms, clock: Clock) -> None:
        self.site = Site(site)
        self._api = api
        self._pseudonyms = pseudonyms
        self._clock = clock
        # An instance may be upgraded while it is followed.
        self._known: TTLCache[str, int] = TTLCache(1, _VERSION_SECONDS, clock.monotonic)

    def feeds(self, address: Address) -> list[Listing]:
        """Lists the comments at this address. The posts that they answer come on request."""
        key = f"lemmy {address.subreddit}{' federated' * address.is_federated}"
        fetch = partial(self._page, address)
        return [Listing(key, address.subreddit, fetch, self._clock, _LATE_SECONDS)]

    def look_up(self, wanted: Mapping[str, Post | None]) -> Batch:
        batch = Batch()
        for name in wanted:
            parsed = parse_name(name)
            kind = "comment" if parsed.is_comment else "post"
            reply = self._get(self._version(), kind, {"id": parsed.id})
            if reply.fields.get("error") in _NOT_FOUND:
                batch.gone.append(name)
            else:
                self._add(batch, kind, reply.require(f"{kind}_view", dict))
        return batch

    def _page(self, address: Address, cursor: str | None) -> Page:
        version = self._version()
        scope = "All" if address.community or address.is_federated else "Local"
        query: dict[str, Any] = {"community_name": address.community, "limit": _PAGE_SIZE}
        if version == 3:
            query |= {"type_": scope, "sort": "New", "page": cursor or "1"}
        else:
            query |= {"type_": scope.lower(), "sort": "new", "page_cursor": cursor}
        reply = self._get(version, "comment/list", query)
        error = reply.fields.get("error")
        if error == "instance_is_private":
            raise UnavailableError("is on a private instance")
        if address.community and error and (error in _NOT_FOUND or reply.status == 404):
            raise UnavailableError("is not a community that this instance knows: check its name")

        batch, views = Batch(), reply.require("comments" if version == 3 else "items", list)
        for view in views:
            self._add(batch, "comment", view)
        if version == 3:
            return Page(batch, str(int(query["page"]) + 1) if len(views) >= _PAGE_SIZE else None)
        following = reply.fields.get("next_page")
        return Page(batch, storable(following) if isinstance(following, str) else None)

    def _version(self) -> int:
        if not (version := self._known.get("version")):
            if not (version := api_version(self._api)):
                raise OutageError(f"{self.site.name} no longer answers as Lemmy does.")
            self._known["version"] = version
        return version

    def _get(self, version: int, path: str, query: Mapping[str, Any]) -> Reply:
        return _unless_limited(self._api, self._api.get(f"api/v{version}/{path}", query))

    def _add(self, batch: Batch, kind: str, view: object) -> None:
        record = Fields(view if isinstance(view, dict) else {}).nested(kind)
        with batch.rejecting(f"{self.site.name} {kind} {record.get('id')!a:.40}"):
            batch.posts.append(self._post(kind, record, Fields(view)))

    def _post(self, kind: str, record: Fields, view: Fields) -> Post:
        id_, creator = number(record, "id"), view.nested("creator")
        text = record.text("content", "body")
        is_deleted = record.get("deleted") is True or text == _ERASED
        is_removed = record.get("removed") is True and not is_deleted
        is_notice = True in (creator.get("bot_account"), record.get("distinguished"))
        content = Content(is_removed=is_removed, is_notice=is_notice)
        if not (is_deleted or is_removed):
            has_account = creator.get("deleted") is not True and creator.text("name")
            author = _handle(creator) if has_account else ""
            content = post_content(
                text, author, self._pseudonyms, self.site.name, is_notice=is_notice
            )
            content["title"] = record.text("name") if kind == "post" else None
        content["edited_at"] = seconds(record, "updated_at", "updated")
        content["retrieved_at"] = int(self._clock.time())
        content["url"] = f"{self._api.root}/{kind}/{id_}"  # where its moderators are logged in

        community = Fields({"community": _handle(view.nested("community"))}).name("community")
        created_at = record.time("published_at", "published")
        if kind == "post":
            return self.site.submission(id_, community, created_at, **content)
        thread = number(record, "post_id")
        return self.site.comment(id_, _parent(record), thread, community, created_at, **content)


def _parent(comment: Fields) -> str | None:
    """Reads it from the path: 0, then the ids from the top-level comment down to this one."""
    *above, own = comment.text("path").split(".")
    if not above or own != number(comment, "id"):
        raise UnreadableError("path does not lead to the comment")
    return number(Fields({"path": above[-1]}), "path") if len(above) > 1 else None


def _handle(actor: Fields) -> str:
    """Gives a person's or community's name, with its instance if that is another."""
    if not (name := actor.text("name")):
        raise UnreadableError("name is missing")
    home = actor.text("ap_id", "actor_id").partition("://")[2].partition("/")[0]
    return name if actor.get("local") is True else f"{name}@{home}"
