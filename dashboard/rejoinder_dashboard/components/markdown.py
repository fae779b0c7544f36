"""A post's Markdown as HTML that loads nothing and runs nothing."""

from markdown_it import MarkdownIt

from rejoinder.domain.post import is_web_address


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return is_web_address(url)


# HTML stays text, and an image becomes a link to it.
_MARKDOWN = (
    _Markdown("commonmark", {"html": False, "breaks": True, "maxNesting": 100})
    .enable(["table", "strikethrough"])
    .disable("image")
)


def render(markdown: str) -> str:
    blocks = _MARKDOWN.parse(markdown)
    for token in (child for block in blocks for child in block.children or ()):
        if token.type == "link_open":
            # The title shows where it leads, whatever its words claim.
            token.attrs |= {"title": token.attrs["href"], "target": "_blank", "rel": "noreferrer"}
    return str(_MARKDOWN.renderer.render(blocks, _MARKDOWN.options, {}))
