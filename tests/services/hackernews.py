"""A stand-in for Hacker News's official API, shaped after the examples in its documentation."""

from html import escape

from tests.services.forum import TITLE, StandInForum


class StandInHackerNews(StandInForum):
    page_size = 25
    too_many = 429, "", {"retry-after": "30"}
    empty = 200, "null", {}

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.address = self.url
        self.settings = {"hackernews_url": self.url}

    def link(self, said):
        return f"{self.url}/item?id={said.id}"

    def unlist(self, *posts):
        """It has no list. An item that is not listed is null, as a new one is for a while."""

    def answer(self, request):
        match request.path.removesuffix(".json").split("/")[1:]:
            case ["v0", "maxitem"]:
                return 200, max(self.said), {}
            case ["v0", "item", number]:
                said = self.said.get(int(number))
                return (200, self._item(said), {}) if said and said.is_listed else self.empty
        return 401, {"error": "Permission denied"}, {}

    def _item(self, said):
        item = {"id": said.id, "time": said.at, "type": "comment" if said.thread else "story"}
        if said.thread:
            item["parent"] = (said.parent or said.thread).id
        if said.is_deleted:
            return item | {"deleted": True}
        item |= {"by": said.author} | ({} if said.thread else {"title": TITLE})
        text = {"text": escape(said.text).replace("\n\n", "<p>")} if said.text else {}
        return item | text | ({"dead": True} if said.is_removed else {})
