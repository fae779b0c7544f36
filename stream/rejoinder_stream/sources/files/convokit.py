"""ConvoKit corpora. Only their JSON is read, never their pickles."""

import json
from functools import partial
from pathlib import Path
from xml.sax.saxutils import unescape

from rejoinder.domain.post import REDDIT, SECOND_HAND, UNKNOWN_TIME, Post, Site, bare_id
from rejoinder.errors import RejoinderError
from rejoinder.pseudonyms import Pseudonyms
from rejoinder_stream.sources.fields import (
    Fields,
    UnreadableError,
    is_from_bot,
    pseudonym,
    says_removed,
    unless_deleted,
)
from rejoinder_stream.sources.files.exports import as_exported

UTTERANCES = "utterances.jsonl"


class UtteranceParser:
    def __init__(self, folder: Path, pseudonyms: Pseudonyms, site: Site | None) -> None:
        titles = (path for path in folder.iterdir() if path.name.lower() == "conversations.json")
        self._conversations = _read_conversations(next(titles, None))
        self._corpus_name = "_".join(folder.resolve().name.split())
        self._pseudonyms = pseudonyms
        self._site = site

    def __call__(self, fields: Fields) -> Post:
        post_id = fields.name("id")
        thread_id = fields.name("conversation_id", "root")
        conversation = self._conversations.nested(thread_id)
        about = conversation.nested("meta") if "meta" in conversation else conversation
        meta = fields.nested("meta")

        fields.required("text")
        is_ours = "model_version" in meta and "carried_from" in meta  # an export of Rejoinder's
        decode = str if is_ours else unescape
        body = unless_deleted(decode(fields.text("text")))
        # Corpora from other forums name no subreddit.
        named = (part.name("subreddit") for part in (meta, about) if part.get("subreddit"))
        subreddit = next(named, None)
        exported_site = meta.name("site") if is_ours and meta.get("site") else None
        site = self._site or Site(REDDIT if subreddit else self._corpus_name)
        site = Site(REDDIT) if exported_site else site
        if not (subreddit or (self._site and site.name != REDDIT)):
            subreddit = self._corpus_name

        if post_id == thread_id:
            make = partial(site.submission, bare_id(post_id))
            title = unless_deleted(decode(about.text("title"))) or None
        else:
            is_reply = fields.get("reply-to", "reply_to") is not None
            parent_id = fields.name("reply-to", "reply_to") if is_reply else thread_id
            parent, title = None if parent_id == thread_id else bare_id(parent_id), None
            make = partial(site.comment, bare_id(post_id), parent, bare_id(thread_id))

        author = fields.text("speaker", "user")
        post = make(
            subreddit,
            UNKNOWN_TIME if is_ours and not fields.get("timestamp") else fields.time("timestamp"),
            author=pseudonym(author, body, self._pseudonyms, exported_site or site.name, is_ours),
            title=title,
            body=body,
            is_notice=meta.get("is_notice") is True or is_from_bot(author, body),
            is_removed=says_removed(fields.text("text")),
            retrieved_at=SECOND_HAND if is_ours else meta.epoch("retrieved_on"),
        )
        return as_exported(post, exported_site, meta) if exported_site else post


def _read_conversations(path: Path | None) -> Fields:
    try:
        return Fields(json.loads(path.read_bytes()) if path else {})
    except (ValueError, RecursionError, UnreadableError):
        raise RejoinderError(
            f"{path} is not a JSON object. Fetch it again, or remove it to read on without titles."
        ) from None
