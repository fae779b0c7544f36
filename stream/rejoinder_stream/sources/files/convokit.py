"""ConvoKit corpora. Only their JSON is read, never their pickles."""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import cast

from rejoinder.domain.post import (
    COMMENT,
    REDDIT,
    SECOND_HAND,
    SUBMISSION,
    UNKNOWN_TIME,
    Post,
    Site,
    bare_id,
)
from rejoinder.errors import RejoinderError
from rejoinder.pseudonyms import Pseudonyms
from rejoinder_stream.sources.fields import Fields, UnreadableError
from rejoinder_stream.sources.files.dumps import FilePath, reporting_damage
from rejoinder_stream.sources.files.json_file import JsonFile
from rejoinder_stream.sources.files.links import RedditLink, as_exported, reddit_link
from rejoinder_stream.sources.files.markup import as_markdown, unescaped
from rejoinder_stream.sources.speech import is_distinguished, post_content, unless_deleted

UTTERANCES = "utterances.jsonl"

_TITLES = ("title", "op-title", "op_title", "post_title", "thread_title", "submission_title")


class Corpus(JsonFile):
    site_suffix = ""  # tells a site that was only guessed from another of its name
    companions = ()

    def __init__(self, utterances: FilePath, pseudonyms: Pseudonyms, site: Site | None) -> None:
        folder = cast(FilePath, utterances.parent)
        name = folder.resolve().name if isinstance(folder, Path) else folder.name
        name = "_".join(name.removesuffix(".zip").removesuffix(".corpus").split())
        titles = (path for path in folder.iterdir() if path.name.lower() == "conversations.json")
        parser = partial(UtteranceParser, _read_conversations(next(titles, None)))
        super().__init__(
            utterances, lambda fields: parser(name + self.site_suffix, pseudonyms, site)(fields)
        )
        self.guessed_sites = set() if site else {Site(name).name}


@dataclass(frozen=True, slots=True)
class UtteranceParser:
    conversations: Fields
    corpus_name: str
    pseudonyms: Pseudonyms
    site: Site | None

    def __call__(self, fields: Fields) -> Post | None:
        """Gives the utterance's post, or None for one that only holds a place in our export."""
        own, root = fields.name("id"), fields.name("conversation_id", "root")
        conversation = self.conversations.nested(root)
        about = conversation.nested("meta") if "meta" in conversation else conversation
        meta = fields.nested("meta")
        link = reddit_link(str(meta.get("permalink")))

        fields.required("text")
        is_ours = "model_version" in meta and "carried_from" in meta  # an export of Rejoinder's
        if is_ours and meta.get("is_placeholder") is True:
            return None
        # Corpora from other forums name no subreddit.
        named = (part.name("subreddit") for part in (meta, about) if part.get("subreddit"))
        subreddit = next(named, link.subreddit if link else None)
        exported_site = meta.name("site") if is_ours and meta.get("site") else None
        is_reddits = subreddit or root.startswith((COMMENT, SUBMISSION))
        site = self.site or Site(REDDIT if is_reddits else self.corpus_name)
        site = Site(REDDIT) if exported_site else site
        if not (subreddit or (self.site and site.name != REDDIT)):
            subreddit = self.corpus_name

        text, title = fields.text("text"), about.text(*_TITLES)
        if not is_ours:
            text, title = as_markdown(text), unescaped(title)
        is_notice = meta.get("is_notice") is True or is_distinguished(meta)
        content = post_content(
            text,
            fields.text("speaker", "user"),
            self.pseudonyms,
            exported_site or site.name,
            is_notice=is_notice,
            is_export=is_ours,
        )
        content["retrieved_at"] = SECOND_HAND if is_ours else meta.epoch("retrieved_on")

        has_submission = is_ours or _is_submission(root, title, meta, link)
        if own == root and has_submission:
            make = partial(site.submission, bare_id(own))
            content["title"] = unless_deleted(title) or None
        else:
            is_reply = own != root and fields.get("reply-to", "reply_to") is not None
            above = fields.name("reply-to", "reply_to") if is_reply else root
            is_top_level = above == root and (has_submission or not is_reply)
            thread = link.thread if link and not has_submission else bare_id(root)
            make = partial(
                site.comment, bare_id(own), None if is_top_level else bare_id(above), thread
            )
        post = make(subreddit, _time(fields), **content)
        return as_exported(post, exported_site, meta) if exported_site else post


def _is_submission(root: str, title: str, meta: Fields, link: RedditLink | None) -> bool:
    """Whether a conversation starts with a submission. Many are a branch, or have no such thing."""
    if root.startswith((COMMENT, SUBMISSION)):
        return root.startswith(SUBMISSION)
    if link:
        return link.thread == root
    if "top_level_comment" in meta:
        return str(meta.get("top_level_comment")) != root
    return bool(title)


def _time(utterance: Fields) -> datetime:
    """Gives its time, if it has one. Corpora with none may count their turns in that field."""
    try:
        return utterance.time("timestamp")
    except UnreadableError:
        return UNKNOWN_TIME


def _read_conversations(path: FilePath | None) -> Fields:
    try:
        with reporting_damage(ValueError, RecursionError):
            return Fields(json.loads(path.read_bytes()) if path else {})
    except UnreadableError:
        raise RejoinderError(
            f"{path} is not a JSON object. Fetch it again, or remove it to read on without titles."
        ) from None
