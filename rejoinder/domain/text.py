"""Reddit Markdown to the one form of text that the models see, in training and in serving."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

# Part of every model version: raise it with any change to the text that `normalise` returns.
# Stored RST trees are offsets into that text, so such a change needs a migration too.
NORMALISER_VERSION = 1

# A quote is someone else's speech. Its start is enough to show what is being answered.
QUOTE_WORDS = 12

_MARKDOWN = MarkdownIt("commonmark", {"html": False, "maxNesting": 100})  # a list level takes 2
_LINK = "[link]"
_URL = re.compile(r"(?:https?://|www\.)\S+", re.IGNORECASE)
# Narrower than an export's, which must hide every name. Widening it would move the stored trees.
_MENTION = re.compile(r"(?<![\w/])/?u/[\w-]+")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_SPOILER = re.compile(r">!|!<")


class Paragraph(NamedTuple):
    start: int
    is_verbatim: bool = False  # a quote or a block of code: not the writer's own prose


@dataclass(frozen=True, slots=True)
class Utterance:
    """A post on one line, with quotes shortened inside « » and addresses replaced by a word."""

    text: str
    own_text: str
    quotes: int
    paragraphs: tuple[Paragraph, ...]

    @property
    def words(self) -> int:
        """How much the writer said, quotes aside."""
        return len(self.own_text.split())

    @property
    def prose(self) -> str:
        """The writer's own words, without quotes, code and links."""
        ends = [*(paragraph.start for paragraph in self.paragraphs[1:]), len(self.text)]
        spans = zip(self.paragraphs, ends, strict=False)
        own = (
            self.text[paragraph.start : end]
            for paragraph, end in spans
            if not paragraph.is_verbatim
        )
        return "".join(own).replace(_LINK, "")

    @property
    def links(self) -> int:
        return self.own_text.count(_LINK)


def normalise(markdown: str) -> Utterance:
    blocks: list[tuple[str, bool]] = []
    own: list[str] = []
    quoted: list[str] = []
    quotes = nesting = 0
    for token in _MARKDOWN.parse(_SPOILER.sub("", markdown)):
        if token.type.startswith("blockquote"):
            nesting += token.nesting
            if nesting == 0 and quoted:
                blocks.append((" ".join(["«", *quoted[:QUOTE_WORDS], "»"]), True))
                quotes += 1
                quoted = []
        elif nesting:
            quoted += _words(token)
        elif words := _words(token):
            blocks.append((" ".join(words), token.tag == "code"))
            own += words
    starts = accumulate((len(text) + 1 for text, _ in blocks), initial=0)
    paragraphs = tuple(map(Paragraph, starts, (is_verbatim for _, is_verbatim in blocks)))
    return Utterance(" ".join(text for text, _ in blocks), " ".join(own), quotes, paragraphs)


def storable(text: str) -> str:
    """Without NULs and lone surrogates, which neither a database nor a tokeniser takes."""
    return (text if text.isascii() else _SURROGATE.sub("\ufffd", text)).replace("\0", "")


def _words(block: Token) -> list[str]:
    text = "".join(_inline_text(block.children)) if block.children else block.content
    # Markdown can spell a lone surrogate in plain ASCII, as punycode in an address.
    return _MENTION.sub("user", _URL.sub(_LINK, storable(text))).split()


def _inline_text(tokens: list[Token]) -> Iterator[str]:
    for token in tokens:
        if token.type in ("link_close", "image"):
            yield f" {_LINK}"
        elif token.type in ("softbreak", "hardbreak"):
            yield " "
        elif token.tag in ("em", "strong"):
            yield "*"  # emphasis carries tone
        else:
            yield token.content
