"""Text as exports leave it (escaped, as HTML, or with BBCode's quotes), turned into Markdown."""

import ast
import html
import re
from contextlib import suppress

from rejoinder.domain.text import storable
from rejoinder_stream.sources.html import html_to_markdown

_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[\da-f]{1,6}|[a-z]{2,8});", re.IGNORECASE)
_ESCAPED_QUOTE = re.compile(r"^ *&gt;", re.MULTILINE)
_TWICE_ESCAPED_QUOTE = re.compile(r"^&amp;gt;", re.MULTILINE)
_TAG = re.compile(r"</?[a-z][^<>]*>", re.IGNORECASE)
_HTML = re.compile(r"<p>|<br ?/?>|<a href=|<img |</(a|b|code|div|em|i|p|span|strong)>", re.I)
_SURELY_HTML = re.compile(r"\A<(p|div|blockquote)\b[^<>]*>.*</\w+>\Z|\A<blockquote", re.DOTALL)
_NEVER_IN_HTML = re.compile(r"[<>&`]")
_BBCODE_QUOTE = re.compile(r"\[(/?)quote(?:[= :][^][]*)?\]", re.IGNORECASE)
_PRINTED_BYTES = re.compile(r"""b(['"])(?:(?!\1)[ -\[\]-~]|\\[\\'nrtx])*+\1""")
_DEEPEST_QUOTE = 9


def html_evidence(text: str) -> int:
    """Gives 1 for a text that looks like HTML, -1 for one that looks like none, or else 0.

    A writer may well type a tag, so only the sum over a column tells which it holds.
    """
    has_tags = _HTML.search(text)
    if _NEVER_IN_HTML.search(_ENTITY.sub("", _TAG.sub("", text) if has_tags else text)):
        return -1
    return 1 if has_tags else -("\n" in text)


def as_markdown(text: str, is_html: bool = False) -> str:
    """Converts a post's text, so that what it quotes is not taken for its writer's words."""
    if _PRINTED_BYTES.fullmatch(text):  # scripts often write what `encode` gave them
        with suppress(SyntaxError, ValueError):
            text = storable(ast.literal_eval(text).decode())
    if "\n" not in text and "\\n\\n" in text.replace("\\r", ""):  # as databases export lines
        text = text.replace("\\r", "").replace("\\n", "\n")
    if text.startswith('&lt;div class="md"') or _TWICE_ESCAPED_QUOTE.search(text):
        text = html.unescape(text)
    text = html_to_markdown(text) if is_html or _SURELY_HTML.match(text) else unescaped(text)
    return _with_markdown_quotes(text).strip() if "[/quote" in text.lower() else text


def unescaped(text: str) -> str:
    """Decodes entities, unless a bare <, > or & beside them shows that the writer typed them."""
    if re.search("[<>&]", _ENTITY.sub("", text)) and not _ESCAPED_QUOTE.search(text):
        return text
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).strip()


def _with_markdown_quotes(text: str) -> str:
    first, *rest = _BBCODE_QUOTE.split(text)
    blocks, depth = [first.strip()], 0
    for closes, part in zip(rest[::2], rest[1::2], strict=True):
        depth = max(depth - 1, 0) if closes else depth + 1
        marks = "> " * min(depth, _DEEPEST_QUOTE)
        blocks.append("\n".join(marks + line for line in part.strip().splitlines()))
    return "\n\n".join(filter(None, blocks))
