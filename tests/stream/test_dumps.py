import bz2
import gzip
import json
import lzma
import zipfile
from datetime import UTC, datetime

import pytest
from backports import zstd

from rejoinder.domain.post import UNKNOWN_TIME, Rejection
from rejoinder.errors import RejoinderError
from rejoinder_stream.sources.files.discovery import find_sources
from rejoinder_stream.sources.files.dumps import CUT_OFF, DAMAGED, MAX_RECORD_CHARACTERS
from rejoinder_stream.sources.files.json_file import BROKEN
from tests.invented import (
    PSEUDONYMS,
    comment,
    dump_comment,
    dump_discussions,
    dump_submission,
    ndjson,
    submission,
    write_dump,
)


def read(*paths):
    return [entry.record for source in find_sources(paths, PSEUDONYMS) for entry in source.read()]


@pytest.fixture
def read_one(tmp_path):
    """Reads a record between two sound ones, which must come through."""

    def between(record):
        records = [dump_comment("first"), record, dump_comment("last")]
        first, found, last = read(write_dump(tmp_path / "dump.ndjson", records))
        assert (first.id, last.id) == ("first", "last")
        return found

    return between


def indented(value):
    return json.dumps(value, indent=2).encode()


def with_long_window(content):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return packer.compress(content) + packer.flush()


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("RC.zst", with_long_window),
        ("RC.zst", lambda b: zstd.compress(b[:999]) + zstd.compress(b[999:])),
        ("RC.BZ2", bz2.compress),
        ("RC.ndjson.gz", gzip.compress),
        ("RC.xz", lzma.compress),
        ("RC_2024-03", lambda b: b"\xef\xbb\xbf" + b.replace(b"\n", b"\r\n\r\n").rstrip()),
        ("RC.JSONL", lambda b: b.replace(b"\n", b"\r")),
        ("RC.json", lambda b: b"\xef\xbb\xbf[" + b.strip().replace(b"\n", b",") + b"]"),
        ("RC.json.gz", lambda b: gzip.compress(indented([*map(json.loads, b.splitlines())]))),
        ("RC.json", lambda b: b"\r\n".join(map(indented, map(json.loads, b.splitlines())))),
    ],
)
def test_every_packing_reads_like_the_plain_file(tmp_path, name, pack):
    # Long enough that some character straddles two reads.
    lines = (
        json.dumps(dump_comment(f"c{n}", body="é🙂" * 999), ensure_ascii=False) for n in range(50)
    )
    plain = write_dump(tmp_path / "plain.ndjson", [line.encode() for line in lines])
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / name).write_bytes(pack(plain.read_bytes()))
    assert [post.body for post in read(plain)] == ["é🙂" * 999] * 50
    assert read(tmp_path / "folder") == read(plain)


@pytest.mark.parametrize(("name", "pack"), [("RC.zst", zstd.compress), ("RC.gz", gzip.compress)])
def test_a_cut_off_download_keeps_what_was_read_and_says_so(tmp_path, name, pack):
    records = dump_discussions(4000)
    packed = pack(ndjson(records))
    (tmp_path / name).write_bytes(packed[: len(packed) * 2 // 3])
    *posts, rejection = read(tmp_path / name)
    assert len(posts) > 1000
    assert [post.id for post in posts] == [record["id"] for record in records[: len(posts)]]
    assert "cut off" in rejection.cause


def test_a_download_that_failed_before_its_first_line_is_still_counted(tmp_path):
    (tmp_path / "RC_1.zst").write_bytes(zstd.compress(ndjson([dump_comment("a")]))[:-9])
    (tmp_path / "RC_2.bz2").write_bytes(b"<html>404</html>")
    assert [rejection.cause for rejection in read(tmp_path)] == [CUT_OFF, DAMAGED]
    assert [rejection.cause for rejection in read(tmp_path / "RC_1.zst")] == [CUT_OFF]


def test_an_array_loses_only_a_bad_record_or_says_where_it_broke(tmp_path):
    records = [dump_comment("a"), {"id": "x"}, dump_comment("b"), dump_comment("cut")]
    (tmp_path / "RC.json").write_bytes(indented(records)[:-30])
    a, bad, b, broken = read(tmp_path / "RC.json")
    assert (a.id, bad.cause, b.id) == ("a", "body is missing", "b")
    assert (broken.position, broken.cause) == (4, BROKEN)


def test_an_array_is_read_past_a_nan_and_half_an_emoji(tmp_path):
    records = [dump_comment("a", score=float("nan"), body="\ud83d!"), dump_comment("b")]
    (tmp_path / "RC.json").write_bytes(indented(records))
    assert [post.id for post in read(tmp_path / "RC.json")] == ["a", "b"]


def without(key):
    return {name: value for name, value in dump_comment("x").items() if name != key}


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (b'{"id": "x", "body": "cut', "not valid JSON"),
        (b"[1, 2]", "not a JSON object"),
        (b"null", "not a JSON object"),
        (b'{"body": "caf\xe9"}', "not UTF-8 text"),
        (b"[" * 100_000, "JSON nested too deeply"),
        (b"x" * (2 * MAX_RECORD_CHARACTERS), "the record is longer than 4 MiB"),
        *(
            (without(key), f"{key} is missing")
            for key in ("id", "body", "link_id", "parent_id", "subreddit", "created_utc")
        ),
        (dump_comment("x", body=["a"]), "body is not text"),
        (dump_comment("x", body="a" * 100_001), "body is longer than 100,000 characters"),
        (dump_comment("x\0"), "id is not a name or an id"),
        (dump_comment("x", link_id="t3_"), "link_id is not a name or an id"),
        (dump_comment("x", subreddit="\ud800"), "subreddit is not a name or an id"),
        *(
            (
                dump_comment("x", created_utc=time),
                "created_utc is neither an ISO time nor one since 1970",
            )
            for time in ("soon", float("nan"), 1e400, 5e9, 2024, True, {})
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_costs_only_itself(read_one, record, cause):
    rejection = read_one(record)
    assert isinstance(rejection, Rejection)
    assert (rejection.position, rejection.cause) == (2, cause)


MINUTE_PAST_NOON = datetime(2024, 3, 1, 12, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"body": "a\0b"}, {"body": "ab"}),
        ({"body": "a\ud83db"}, {"body": "a\ufffdb"}),
        ({"body": "&gt; a &amp;lt; b &copy=1"}, {"body": "> a &lt; b &copy=1"}),
        ({"created_utc": "1709294460"}, {"created_at": MINUTE_PAST_NOON}),
        ({"created_utc": 1709294460.0}, {"created_at": MINUTE_PAST_NOON}),
        ({"created_utc": 1709294460_999}, {"created_at": MINUTE_PAST_NOON}),
        ({"created_utc": "2024-03-01T13:01+01:00"}, {"created_at": MINUTE_PAST_NOON}),
        ({"parent_id": None}, {"parent": "t3_s"}),
        ({"parent_id": 1295}, {"parent": "t1_zz"}),
        ({"parent_id": "1295"}, {"parent": "t1_1295"}),
        ({"id": 87}, {"name": "t1_87"}),
        ({"body": "[deleted]"}, {"body": None, "author": None}),
        ({"body": "[removed]"}, {"body": None, "author": None}),
        ({"body": "[ Removed by Reddit ]"}, {"body": None}),
        ({"_meta": {"was_deleted_later": True}}, {"body": None, "author": None}),
        ({"author": "[deleted]"}, {"body": "The words of x.", "author": None}),
        ({"author": "Ada"}, {"author": PSEUDONYMS.of("ada"), "is_notice": False}),
        ({"author": "Talbot"}, {"is_notice": False}),
        ({"author": "AutoModerator"}, {"is_notice": True}),
        ({"author": "DeltaBot"}, {"is_notice": True}),
        ({"_meta": {"was_deleted_later": True, "removal_type": "moderator"}}, {"is_removed": True}),
        ({"distinguished": "moderator"}, {"is_notice": True}),
        ({"edited": False, "retrieved_utc": 7}, {"edited_at": 0, "retrieved_at": 7}),
        ({"edited": True}, {"edited_at": 1}),
    ],
)
def test_the_dumps_quirks_are_read_right(read_one, fields, expected):
    post = read_one(dump_comment("x", **fields))
    assert {name: getattr(post, name) for name in expected} == expected


def test_a_removed_submission_keeps_only_its_title(read_one):
    post = read_one(dump_submission(title="Q&amp;A", selftext="[removed]"))
    assert (post.name, post.title, post.body, post.author) == ("t3_s", "Q&A", None, None)


def test_a_folder_is_read_submissions_first_and_strays_are_named(tmp_path, caplog):
    write_dump(tmp_path / "RC_1.ndjson", [dump_comment("a")])
    (tmp_path / "inner").mkdir()
    write_dump(tmp_path / "inner" / "RS_1.ndjson", [dump_submission()])
    (tmp_path / "README.md").write_text("About these files")
    (tmp_path / "settings.json").write_text("{}")
    assert [post.name for post in read(tmp_path, tmp_path / "RC_1.ndjson")] == ["t3_s", "t1_a"]
    assert "settings.json" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("notes.txt", b"Dear diary\n", "neither JSON nor a table"),
        ("notes.json", b"Dear diary\n", "line 1: not valid JSON"),
        ("empty.ndjson", b"", "it is empty"),
        ("page.zst", b"<html>404</html>", "damaged"),
        ("page.gz", b"<html>404</html>", "damaged"),
        (
            "other.jsonl",
            b'{"id": 1, "level": "info"}\n',
            "no column for: text. Its columns are: id, level",
        ),
        ("old.xls", b"", "save it as .xlsx"),
        ("page.xlsx", b"<html>404</html>", "damaged"),
    ],
)
def test_a_file_that_is_no_dump_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(RejoinderError, match=f"{name} cannot be read .*{cause}"):
        read(tmp_path / name)


@pytest.mark.parametrize("is_current", [True, False], ids=["current keys", "older keys"])
def test_a_convokit_corpus_takes_titles_from_its_conversations(tmp_path, is_current):
    keys = (
        ("conversation_id", "speaker", "reply-to") if is_current else ("root", "user", "reply_to")
    )
    utterances = [
        {"id": name, "text": text, "timestamp": 1709294460, "meta": {"retrieved_on": -1}}
        | dict(zip(keys, ("s", "Ada", parent), strict=True))
        for name, parent, text in [
            ("s", None, "Why?"),
            ("a", "s", "&gt; Why?"),
            ("b", "a", "[deleted]"),
        ]
    ]
    about = {"title": "A bridge", "subreddit": "town"}
    write_dump(tmp_path / "utterances.jsonl", utterances)
    (tmp_path / "conversations.JSON").write_text(
        json.dumps({"s": {"meta": about} if is_current else about})
    )
    ada, when = PSEUDONYMS.of("Ada"), {"created_at": MINUTE_PAST_NOON}
    assert read(tmp_path) == [
        submission(title="A bridge", body="Why?", author=ada, **when),
        comment("a", body="> Why?", author=ada, **when),
        comment("b", "a", body=None, author=None, **when),
    ]


def corpus(folder, root, about, meta=lambda name: {}, timestamp=None):
    said = [(root, None), ("b", root)]
    utterances = [
        {"id": name, "root": root, "reply-to": parent, "text": "Hi", "meta": meta(name)}
        | {"timestamp": timestamp}
        for name, parent in said
    ]
    write_dump(folder / "utterances.jsonl", utterances)
    (folder / "conversations.json").write_text(json.dumps({root: {"meta": about}}))
    return read(folder)


@pytest.mark.parametrize(
    ("meta", "thread"),
    [
        (lambda name: {"permalink": f"/r/town/comments/s/a_bridge/{name}/"}, "s"),
        (lambda name: {"top_level_comment": "a", "subreddit": "town"}, "a"),
        (lambda name: {"subreddit": "town"}, "a"),
    ],
    ids=["by its link", "by top_level_comment", "with no title"],
)
def test_a_conversation_may_start_with_a_comment(tmp_path, meta, thread):
    first, second = corpus(tmp_path, "a", {}, meta)
    assert (first.name, first.parent, second.parent) == ("t1_a", f"t3_{thread}", "t1_a")


@pytest.mark.parametrize("timestamp", [None, 0, 3])
def test_a_corpus_needs_no_times(tmp_path, timestamp):
    opening, reply = corpus(tmp_path, "t3_s", {"op-title": "A bridge"}, timestamp=timestamp)
    assert (opening.title, reply.parent, reply.created_at) == ("A bridge", "t3_s", UNKNOWN_TIME)


def test_a_zip_is_read_as_a_folder(tmp_path):
    (tmp_path / "town").mkdir()
    expected = corpus(tmp_path / "town", "s", {"title": "A bridge"})
    with zipfile.ZipFile("town.corpus.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in (tmp_path / "town").iterdir():
            archive.write(file, file.name)
    assert read(tmp_path / "town.corpus.zip") == expected
    with zipfile.ZipFile("dumps.zip", "w") as archive:
        archive.writestr("inner/RC.gz", gzip.compress(ndjson([dump_comment("a")])))
        archive.writestr("__MACOSX/._RC.gz", b"\0")
    assert [post.name for post in read(tmp_path / "dumps.zip")] == ["t1_a"]
    (tmp_path / "cut.zip").write_bytes((tmp_path / "dumps.zip").read_bytes()[:99])
    with pytest.raises(RejoinderError, match="damaged"):
        read(tmp_path / "cut.zip")


def test_a_text_file_in_a_folder_is_read_by_what_it_holds(tmp_path, caplog):
    write_dump(tmp_path / "comments.txt", [dump_comment("a")])
    (tmp_path / "more.txt").write_text(
        "id\tparent\tlink_id\ttitle\ttime\tuser\ttext\nb\ta\ts\t\t\t\tHi"
    )
    (tmp_path / "notes.txt").write_text("Dear reader, hello.\nYours, Ann")
    assert [post.name for post in read(tmp_path)] == ["t1_a", "t1_b"]
    assert caplog.messages == []


def test_replies_nested_far_down_a_dump_are_not_lost_in_silence(tmp_path):
    records = [*dump_discussions(1000), dump_submission(comments=[dump_comment("a")])]
    assert "holds its replies" in read(write_dump(tmp_path / "RC.ndjson", records))[-1].cause
