"""Stand-ins for Lemmy 0.19 and 1.0, shaped after their source code and clients' fixtures."""

from tests.services.forum import TITLE, StandInForum, iso


class StandInLemmy(StandInForum):
    """Version 0.19. A community or author whose name has an @ lives on another instance."""

    version, api = "0.19.20", "/api/v3/"
    too_many = 400, {"error": "rate_limit_error"}, {}
    empty = 200, {"comments": []}, {}
    _published, _updated, _actor = "published", "updated", "actor_id"

    @property
    def address(self):
        return f"{self.url}/c/town"

    def link(self, said):
        return f"{self.url}/comment/{said.id}"

    def answer(self, request):
        if request.path == "/api/v3/site":
            return 200, {"site_view": {"site": {"name": "Invented"}}, "version": self.version}, {}
        match request.path.removeprefix(self.api):
            case "comment/list":
                return self._list(request.query)
            case "comment" | "post" as kind:
                said = self.said.get(int(request.query["id"]))
                is_shown = said and (said.thread if kind == "comment" else not said.is_gone)
                if not is_shown:
                    return self._not_found(kind)
                return 200, {f"{kind}_view": self._view(said)}, {}
        return 404, "", {}

    def _not_found(self, kind):
        if kind == "community":
            return 404, {"error": "unknown", "message": "Record not found"}, {}
        return 400, {"error": f"couldnt_find_{kind}"}, {}

    def _list(self, query):
        name = query.get("community_name")
        if name and name not in {"town", *(each.community for each in self.said.values())}:
            return self._not_found("community")
        is_local = query["type_"].lower() == "local"
        listed = [
            each
            for each in self.said.values()
            if each.thread and each.is_listed and name in (None, each.community)
            if not (is_local and "@" in each.community)
        ]
        return self._page(sorted(listed, key=lambda s: (s.at, s.id), reverse=True), query)

    def _page(self, listed, query):
        size, page = int(query["limit"]), int(query["page"])
        if query["sort"] != "New" or size > 50 or page > 100:
            return 400, {"error": "couldnt_get_comments"}, {}
        return 200, {"comments": list(map(self._view, listed[(page - 1) * size :][:size]))}, {}

    def _named(self, kind, handle):
        name, _, home = handle.partition("@")
        address = f"https://{home or self.host}/{kind}/{name}"
        return {"name": name, self._actor: address, "local": not home}

    def _view(self, said):
        record = {
            "id": said.id,
            "deleted": said.is_deleted,
            "removed": said.is_removed,
            self._published: iso(said.at),
            "ap_id": f"https://elsewhere.example/object/{said.id}",
            "language_id": 0,
        } | ({self._updated: iso(said.edited_at)} if said.edited_at else {})
        view = {
            "creator": self._named("u", said.author) | {"bot_account": said.author == "helper"},
            "community": self._named("c", said.community),
        }
        if not said.thread:
            body = {"body": said.text} if said.text else {}
            return view | {"post": record | {"name": TITLE} | body}
        path, above = [], said
        while above:
            path, above = [str(above.id), *path], above.parent
        content = "" if said.is_gone else said.text
        record |= {"content": content, "post_id": said.thread.id, "path": ".".join(["0", *path])}
        return view | {"comment": record, "post": self._view(said.thread)["post"]}


class StandInLemmy1(StandInLemmy):
    version, api = "1.0.0-beta.1", "/api/v4/"
    too_many = 429, "", {"retry-after": "30", "x-ratelimit-remaining": "0"}
    empty = 200, {"items": [], "next_page": None, "prev_page": None}, {}
    _published, _updated, _actor = "published_at", "updated_at", "ap_id"

    def _not_found(self, kind):
        return 404, {"error": "not_found"}, {}

    def _page(self, listed, query):
        if query["sort"] != "new":
            return 400, "Query deserialize error", {}
        if cursor := query.get("page_cursor"):
            listed = listed[listed.index(self.said[int(cursor.removeprefix("Pc"), 16)]) + 1 :]
        page = listed[: int(query["limit"])]
        following = f"Pc{page[-1].id:x}" if len(listed) > len(page) else None
        return 200, {"items": list(map(self._view, page)), "next_page": following}, {}
