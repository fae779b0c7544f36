"""Tells a person's own words from what only stands in their place: marks, pictures and notices."""

import re

from rejoinder.domain.post import Content
from rejoinder.pseudonyms import Pseudonyms
from rejoinder_stream.sources.fields import Fields

_TAKEDOWN = re.compile(
    r"""\\?\[\s*(deleted|removed)
        (\s(by|due|for|in|on|to)\s([^][]|\[[^][]*\]\(){1,300})?  # why, perhaps with a link
        \s*\\?\]\.?(\s+\[View\sPoll\]\([^()]*\))?
    |\[(dead|flagged)\]
    |[*_]?(permanently\sdeleted
        |(this\s)?(comment|post|message)\s((was|has\sbeen)\s)?(deleted|removed)
        |((this\s)?(comment|post|message)\s((was|has\sbeen)\s)?)?(deleted|removed)
            \sby\s((a|its|the)\s)?(admin|author|creator|mod|moderator|user)s?
        |this\spost\swas\sflagged\sby\sthe\scommunity\sand\sis\stemporarily\shidden
    )\.?[*_]?
    |\(post\s(deleted|withdrawn)\sby\sauthor[^()]*\)""",
    re.IGNORECASE | re.VERBOSE,
)
_DELETION = re.compile(r"deleted(?!\sby\s(\w+\s)?(mod|admin))|withdrawn", re.IGNORECASE)
# How tools that overwrite a user's history sign their work.
_OVERWRITTEN = re.compile(
    r"""(^|--|[*`^])[\W_]{0,9}
    ((this|the)\s(post|comment|content|message)\s[\w\s]{0,20})?(mass\s)?
    (anonymi[sz]ed|deleted|edited|overwritten|redacted|removed|wiped)[\w\s/,]{0,60}?
    \s(by|using|via|with)[\W_]{1,9}(https://)?
    (redact(?!ed)|power\s?delete\s?suite|shreddit|ereddicator|nuke\sreddit|an\sopen.source\sscript)""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_PICTURES = re.compile(
    r"""(?:\s*+(?:
        !\[[^][]*+\]\([^()]*+\) | \[(?:gif|img)?\]\([^()]*+\) | \[img\][^][]*+\[/img\]
        | <a?:\w++:\d++> | :[\w+-]++:
        | <image> | <img\s[^<>]*+> | &\#x200b; | \u200b | \[(?:delayed|unavailable)\]
        | https?://(?:i|v|preview|external-preview)\.redd\.it/\S*+ | https://reddit\.com/link/\S*+
        | https?://(?:\w++\.)?(?:giphy|imgur|tenor)\.com/\S*+
        | https?://[^\s?]+\.(?:gifv?|jpe?g|png|webp)(?:\?\S*+)?(?!\S)
    ))++""",
    re.IGNORECASE | re.VERBOSE,
)
_NO_ACCOUNT = re.compile(r"|\[(deleted|removed|unknown)\]|deleted|none|null|nan|n/a", re.IGNORECASE)
_BEFORE_A_NAME = re.compile(r"^(/?u/|@)")
# Anyone can take a name like a bot's, so a name is enough only where that name is taken.
_KNOWN_BOT = re.compile(
    r"AutoModerator|.+-ModTeam|AmputatorBot|autotldr|B0tRank|DeltaBot|haikusbot|RemindMeBot"
    r"|RepostSleuthBot|SaveVideo|sneakpeekbot|TotesMessenger|VisualMod|WikiSummarizerBot"
    r"|WikiTextBot|dependabot|github-actions|.+\[bot\]",
    re.IGNORECASE,
)
_BOT_LIKE = re.compile(r"(?!.*not.{0,3}bot)(auto.*|bot[\W_].*|.*b[o0]t[\W\d_]*)", re.IGNORECASE)
_SAYS_IT_IS_A_BOT = re.compile(
    r"\b(I\W+a?m|this\W+is)\W+(just\W+)?an?\W+(\w+\W+)?(?<!not )bot\b|\bb[el]+p\W+b[lo]+p\b"
    r"|\b(performed|generated|posted)\W+automatically|\bautomated\W+(message|reply|response)",
    re.IGNORECASE,
)
_FOOTER_CHARACTERS = 500


def post_content(
    text: str,
    author: str,
    pseudonyms: Pseudonyms,
    site: str,
    *,
    is_gone: bool = False,
    is_removed: bool = False,
    is_notice: bool = False,
    is_export: bool = False,
) -> Content:
    """Gives a post's body, author and marks, from its Markdown and its writer's name.

    `is_gone`, `is_removed` and `is_notice` are what the record's other fields say.
    """
    body = None if is_gone else unless_deleted("" if _PICTURES.fullmatch(text) else text)
    name = _BEFORE_A_NAME.sub("", author)
    is_removed |= body is None and bool(_TAKEDOWN.fullmatch(text)) and not _DELETION.search(text)
    pseudonym = pseudonyms.unless_one_already if is_export else pseudonyms.of
    writer = None if _NO_ACCOUNT.fullmatch(name) else pseudonym(name, site)
    return Content(
        author=None if body is None else writer,
        former_author=writer if body is None and is_removed else None,
        body=body,
        is_notice=is_notice or _is_from_bot(name, body or ""),
        is_removed=is_removed,
    )


def is_distinguished(record: Fields) -> bool:
    """Whether Reddit's record says that its writer spoke in an official role."""
    return record.get("distinguished") in ("moderator", "admin")


def unless_deleted(text: str) -> str | None:
    """Gives the text, but None for a takedown notice or for what a tool has overwritten."""
    return None if _TAKEDOWN.fullmatch(text) or _is_overwritten(text) else text


def _is_overwritten(text: str) -> bool:
    """Whether a tool's signature ends the text. One that is answered below was only quoted."""
    last_line = text.rpartition("\n")[2]
    return bool(_OVERWRITTEN.search(_footer(last_line)))


def _is_from_bot(name: str, body: str) -> bool:
    """Whether a bot wrote it. People quote bots, so a footer needs a bot's name, or none."""
    if _KNOWN_BOT.fullmatch(name):
        return True
    may_be_bot = not name or _BOT_LIKE.fullmatch(name[:100])
    return bool(may_be_bot and _SAYS_IT_IS_A_BOT.search(_footer(body)))


def _footer(text: str) -> str:
    own = (line for line in text.split("\n") if not line.lstrip().startswith(">"))
    return "\n".join(own)[-_FOOTER_CHARACTERS:]
