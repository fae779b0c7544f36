"""ConvoKit corpora. Only their JSON is read, never their pickles."""

import json
from pathlib import Path
from xml.sax.saxutils import unescape

from rejoinder.domain.post import COMMENT, REDDIT, SECOND_HAND, SUBMISSION, Post, bare_id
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

UTTERANCES = "utterances.jsonl"


class UtteranceParser:
    def __init__(self, folder: Path, pseudonyms: Pseudonyms) -> None:
        titles = (path for path in folder.iterdir() if path.name.lower() == "conversations.json")
        self._conversations = _read_conversations(next(titles, None))
        self._corpus_name = "_".join(folder.resolve().name.split())
        self._pseudonyms = pseudonyms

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
        if post_id == thread_id:
            name, parent = SUBMISSION + bare_id(post_id), None
            title = unless_deleted(decode(about.text("title"))) or None
        else:
            is_reply = fields.get("reply-to", "reply_to") is not None
            parent_id = fields.name("reply-to", "reply_to") if is_reply else thread_id
            name, title = COMMENT + bare_id(post_id), None
            parent = (SUBMISSION if parent_id == thread_id else COMMENT) + bare_id(parent_id)

        # Corpora from other forums name no subreddit.
        named = (part.name("subreddit") for part in (meta, about) if part.get("subreddit"))
        author = fields.text("speaker", "user")
        return Post(
            name=name,
            parent=parent,
            thread_id=bare_id(thread_id),
            subreddit=next(named, self._corpus_name),
            created_at=fields.time("timestamp"),
            author=pseudonym(author, body, self._pseudonyms, REDDIT, is_ours),
            title=title,
            body=body,
            is_notice=meta.get("is_notice") is True or is_from_bot(author, body),
            is_removed=says_removed(fields.text("text")),
            retrieved_at=SECOND_HAND if is_ours else meta.epoch("retrieved_on"),
        )


def _read_conversations(path: Path | None) -> Fields:
    try:
        return Fields(json.loads(path.read_bytes()) if path else {})
    except (ValueError, RecursionError, UnreadableError):
        raise RejoinderError(
            f"{path} is not a JSON object. Fetch it again, or remove it to read on without titles."
        ) from None
