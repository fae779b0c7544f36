"""A ConvoKit corpus. Rows arrive thread by thread, so only the speakers' names are held."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa

from rejoinder.domain.post import SUBMISSION
from rejoinder.export.rows import SCHEMA, Row

_OWN_FIELDS = {"comment_id", "parent_id", "thread_id", "author", "created_at", "title", "body"}
_META = [n for n in SCHEMA.names if n not in _OWN_FIELDS and not n.startswith("thread_")]
_TYPES = {pa.string(): str, pa.int64(): int, pa.float64(): float, pa.bool_(): bool}
_DELETED = "[deleted]"
_NO_META: dict[str, object] = {"meta": {}, "vectors": []}


def write_as_convokit(folder: Path, batches: Iterable[Sequence[Row]]) -> None:
    folder.mkdir()
    speakers: set[str] = set()
    with (
        (folder / "utterances.jsonl").open("w") as utterances,
        (folder / "conversations.json").open("w") as conversations,
    ):
        conversations.write("{")
        rows = (row for batch in batches for row in batch)
        for number, (thread_id, thread) in enumerate(groupby(rows, key=lambda r: r["thread_id"])):
            # Comments and submissions share ids, and ConvoKit keeps both under one key.
            root = SUBMISSION + thread_id
            for place, row in enumerate(thread):
                said = [_utterance(row, root)]
                if place == 0:
                    about = {
                        "meta": {"title": row["title"] or "", "subreddit": row["subreddit"]},
                        "vectors": [],
                    }
                    conversations.write(
                        f"{',' * bool(number)}{json.dumps(root)}:{json.dumps(about)}"
                    )
                    said = [_opening(row, root), *said] if row["thread_source_id"] else said
                speakers.update(each["speaker"] for each in said)
                utterances.writelines(json.dumps(each) + "\n" for each in said)
        conversations.write("}")

    index = {
        "utterances-index": {name: [str(_TYPES[SCHEMA.field(name).type])] for name in _META},
        "conversations-index": {name: [str(str)] for name in ("title", "subreddit")},
        "speakers-index": {},
        "overall-index": {},
        "version": 1,
        "vectors": [],
    }
    known = dict.fromkeys(sorted(speakers), _NO_META)
    for name, content in (("index", index), ("speakers", known), ("corpus", {})):
        (folder / f"{name}.json").write_text(json.dumps(content))


def _utterance(row: Row, root: str) -> dict[str, Any]:
    gone = "[removed]" if row["is_removed"] else _DELETED
    return {
        "id": row["comment_id"],
        "conversation_id": root,
        "reply-to": row["parent_id"] or root,
        "speaker": row["author"] or _DELETED,
        "timestamp": _seconds(row["created_at"]),
        "text": gone if row["is_deleted"] else row["body"] or "",
        "meta": {name: row[name] for name in _META},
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
        | {name: row[name] for name in ("subreddit", "site", "model_version")}
        | {name: row[f"thread_{name}"] for name in ("source_id", "url")},
    }


def _seconds(moment: datetime | None) -> int | None:
    return None if moment is None else int(moment.timestamp())
