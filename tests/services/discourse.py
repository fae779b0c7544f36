"""A stand-in for Discourse, shaped after its source code and replies that others recorded."""

from html import escape

from tests.services.forum import TITLE, StandInForum, iso

CATEGORIES = {"town": (5, None), "bridges": (6, 5), "cooking": (7, None)}  # number, and parent
NOT_FOUND = 404, {"errors": ["The page could not be found."], "error_type": "not_found"}, {}
NOT_LOGGED_IN = 403, {"errors": ["You need to be logged in."], "error_type": "not_logged_in"}, {}


class StandInDiscourse(StandInForum):
    too_many = 429, "Slow down, too many requests from this IP address.", {"retry-after": "30"}
    empty = 200, {"latest_posts": []}, {}
    key = None  # with one, it is for members only

    @property
    def address(self):
        return f"{self.url}/c/town/5"

    def link(self, said):
        return f"{self.url}/t/-/{said.thread.id}/{said.number}"

    def answer(self, request):
        if request.headers["api-key"] != self.key:
            return NOT_LOGGED_IN
        shown = [each for each in reversed(self.said.values()) if not each.is_removed]
        match request.path.removesuffix(".json").split("/")[1:]:
            case ["posts"]:
                before = int(request.query.get("before", 2**31))
                page = [each for each in shown if each.is_listed and each.id < before][:50]
                return 200, {"latest_posts": list(map(self._listed, page))}, {}
            case ["posts", "by_number", topic, number]:
                for each in shown:
                    if ((each.thread or each).id, each.number) == (int(topic), int(number)):
                        return 200, self._post(each), {}
            case ["t", topic] if (opening := self.said.get(int(topic))) in shown:
                about = {"title": TITLE, "category_id": CATEGORIES[opening.community][0]}
                return 200, about | {"post_stream": {"posts": [self._post(opening)]}}, {}
            case ["c", asked, "show"]:
                for slug, (number, parent) in CATEGORIES.items():
                    if number == int(asked):
                        about = {"id": number, "slug": slug, "parent_category_id": parent}
                        return 200, {"category": about}, {}
        return NOT_FOUND

    def _listed(self, said):
        about = {"topic_title": TITLE, "category_id": CATEGORIES[said.community][0]}
        return self._post(said) | about

    def _post(self, said):
        text = "(post deleted by author)" if said.is_deleted else said.text
        return {
            "id": said.id,
            "topic_id": (said.thread or said).id,
            "topic_slug": "should-the-town-build-a-bridge",
            "post_number": said.number,
            "post_type": 1,
            "reply_to_post_number": said.parent and said.parent.number,
            "username": said.author,
            "user_id": -1 if said.author == "helper" else 12,
            "created_at": iso(said.at),
            "updated_at": iso(said.edited_at or said.at),
            "raw": text,
            "cooked": text if text.startswith("<") else f"<p>{escape(text)}</p>",
            "hidden": False,
            "deleted_at": None,
            "user_deleted": said.is_deleted,
        }
