"""A ConvoKit corpus. Rows arrive thread by thread, so only the speakers' names are held."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import pyarrow as pa

from rejoinder.domain.post import COMMENT, SUBMISSION, UNKNOWN_TIME, bare_id
from rejoinder.export.rows import SCHEMA, Batch

_OWN_FIELDS = {"comment_id", "parent_id", "thread_id", "author", "created_at", "title", "body"}
_META = [n for n in SCHEMA.names if n not in _OWN_FIELDS and not n.startswith("thread_")]
_TYPES = {pa.string(): str, pa.int64(): int, pa.float64(): float, pa.bool_(): bool}
_PLACEHOLDER = "is_placeholder"
_DELETED = "[deleted]"
_NO_META: dict[str, object] = {"meta": {}, "vectors": []}

Row = dict[str, Any]


def write_as_convokit(folder: Path, batches: Iterable[Batch]) -> None:
    """Writes the corpus, with placeholders for untagged posts so that every tree is whole.

    In a thread's first row, `untagged` lists their names, links, authors and times. Where it is
    None, the thread gets no placeholders.
    """
    folder.mkdir()
    speakers: set[str] = set()
    with (
        (folder / "utterances.jsonl").open("w") as utterances,
        (folder / "conversations.json").open("w") as conversations,
    ):
        conversations.write("{")
        rows = chain.from_iterable(map(_rows, batches))
        for number, (thread_id, thread) in enumerate(groupby(rows, key=lambda r: r["thread_id"])):
            # Comments and submissions share ids, and ConvoKit keeps both under one key.
            root = SUBMISSION + thread_id
            first = next(thread)
            about = {"title": first["title"] or "", "subreddit": first["subreddit"]}
            entry = f"{json.dumps(root)}:{json.dumps(_NO_META | {'meta': about})}"
            conversations.write("," * bool(number) + entry)
            for said in _conversation(first, thread, root):
                speakers.add(said["speaker"])
                utterances.write(json.dumps(said) + "\n")
        conversations.write("}")

    index = {
        "utterances-index": {name: [str(_TYPES[SCHEMA.field(name).type])] for name in _META}
        | {_PLACEHOLDER: [str(bool)]},
        "conversations-index": {name: [str(str)] for name in ("title", "subreddit")},
        "speakers-index": {},
        "overall-index": {},
        "version": 1,
        "vectors": [],
    }
    known = dict.fromkeys(sorted(speakers), _NO_META)
    for name, content in (("index", index), ("speakers", known), ("corpus", {})):
        (folder / f"{name}.json").write_text(json.dumps(content))


def _rows(batch: Batch) -> Iterator[Row]:
    return (dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True))


def _conversation(first: Row, rest: Iterable[Row], root: str) -> Iterator[dict[str, Any]]:
    written, answered, untagged = {root}, set(), first["untagged"]
    if first["thread_source_id"]:
        yield _opening(first, root)
    elif untagged is not None:
        yield _placeholder(root, None, root)
    for row in chain([first], rest):
        yield (said := _utterance(row, root))
        written.add(said["id"])
        answered.add(said["reply-to"])
    if untagged is None:
        return
    for name, link, author, created_at in untagged:
        if (id_ := bare_id(name)) not in written:
            parent = bare_id(link) if link and link.startswith(COMMENT) else root
            known = {"speaker": author or _DELETED, "timestamp": _seconds(created_at)}
            yield _placeholder(id_, parent, root) | known
            written.add(id_)
            answered.add(parent)
    # Where a parent was never collected, what it answered is unknown.
    yield from (_placeholder(missing, root, root) for missing in sorted(answered - written))


def _placeholder(id_: str, parent: str | None, root: str) -> dict[str, Any]:
    place = {"id": id_, "conversation_id": root, "reply-to": parent}
    meta = dict.fromkeys(_META) | {_PLACEHOLDER: True}
    return place | {"speaker": _DELETED, "timestamp": None, "text": "", "meta": meta, "vectors": []}


def _utterance(row: Row, root: str) -> dict[str, Any]:
    gone = "[removed]" if row["is_removed"] else _DELETED
    return {
        "id": row["comment_id"],
        "conversation_id": root,
        # A parent that would lead in a circle, or out of the thread, has no link.
        "reply-to": (row["link"] and row["parent_id"]) or root,
        "speaker": row["author"] or _DELETED,
        "timestamp": _seconds(row["created_at"]),
        "text": gone if row["is_deleted"] else row["body"] or "",
        "meta": {name: row[name] for name in _META} | {_PLACEHOLDER: False},
        "vectors": [],
    }


def _opening(row: Row, root: str) -> dict[str, Any]:
    return _utterance(row, root) | {
        "id": root,
        "reply-to": None,
        "speaker": row["thread_author"] or _DELETED,
        "timestamp": _seconds(row["thread_created_at"]),
        "text": _DELETED if row["thread_is_deleted"] else row["thread_body"] or "",
        "meta": dict.fromkeys(_META)
        | {_PLACEHOLDER: False}
        | {name: row[name] for name in ("subreddit", "site", "model_version")}
        | {name: row[f"thread_{name}"] for name in ("source_id", "url")},
    }


def _seconds(moment: datetime | None) -> int | None:
    return None if moment is None or moment == UNKNOWN_TIME else int(moment.timestamp())
