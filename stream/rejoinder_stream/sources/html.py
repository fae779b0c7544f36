"""A post's HTML as Markdown, which is all that the pipeline knows."""

from typing import Any

from markdownify import MarkdownConverter

from rejoinder.domain.text import storable
from rejoinder_stream.sources.fields import MAX_TEXT_CHARACTERS, UnreadableError


class _Converter(MarkdownConverter):
    """Leaves out the words that a forum's software, and not the writer, put into a post."""

    def process_tag(self, node: Any, parent_tags: set[str] | None = None) -> str:
        text: str = super().process_tag(node, parent_tags)  # type: ignore[misc]
        if len(text) > MAX_TEXT_CHARACTERS:  # each level of quotes adds to every line within it
            raise UnreadableError(f"its HTML comes to over {MAX_TEXT_CHARACTERS:,} characters")
        return text

    def convert_aside(self, el: Any, text: str, parent_tags: set[str]) -> str:
        if address := el.get("data-onebox-src"):  # the preview of a link
            return f"\n\n{address}\n\n"
        quote = el.find("blockquote")  # what stands before it names the quoted writer
        return self.process_tag(quote, parent_tags) if quote else f"\n\n{text}\n\n"

    def convert_a(self, el: Any, text: str, parent_tags: set[str]) -> str:
        if "lightbox" in el.get("class", ()):  # a picture, with its file's name and size
            return f"![]({el.get('href', '')})"
        if text.startswith(("http://", "https://")):  # as it was typed, and not as shortened
            return str(el.get("href", text))
        if "mention" in el.get("class", ()):
            return text
        return str(super().convert_a(el, text, parent_tags))  # type: ignore[misc]

    def convert_img(self, el: Any, text: str, parent_tags: set[str]) -> str:
        if "emoji" in el.get("class", ()):
            return str(el.get("alt", ""))
        return str(super().convert_img(el, text, parent_tags))  # type: ignore[misc]


# Nothing is escaped: where writers have no markup, they type > for a quote and * for emphasis.
# lxml closes each <p> at the next, as browsers do.
_CONVERTER = _Converter(
    bs4_options="lxml", escape_asterisks=False, escape_underscores=False, heading_style="atx"
)


def html_to_markdown(html: str) -> str:
    """Converts a fragment of HTML. Quotes stay quotes, and entities are decoded."""
    try:
        # Without a tag in front, Beautiful Soup warns of text that looks like an address.
        return storable(_CONVERTER.convert(f"<body>{html}")).strip()
    except RecursionError:
        raise UnreadableError("its HTML is nested too deeply") from None
