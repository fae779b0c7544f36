import csv
import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from rejoinder.domain.post import Gap
from rejoinder.export.rows import pseudonymised
from rejoinder.store.writer import Store
from rejoinder_stream.sources.files.discovery import find_sources
from tests.invented import PSEUDONYMS, START, all_views, comment, comments_in, feed, submission

FORMULAS = ["=1+1", "+1", "-1", "@ SUM(A1)", "\t=1", " =1"]


def fill(db):
    posts = [
        submission(title="Thanks, u/Ann_B", body="Opening."),
        comment("a", body="Ask u/ann\\_b.\r\n“é”"),
    ]
    posts += [comment(f"f{n}", "a", body=text, minute=2) for n, text in enumerate(FORMULAS)]
    posts += [comment("s", thread="t", subreddit="Field", minute=3000), comment("gone")]
    feed(db, posts, [comment("gone", body=None, author=None, is_removed=True)])
    with Store(db) as store, store.transaction() as transaction:
        transaction.health.note_gaps(
            [Gap(name, START, START, "invented") for name in ("town", "field")]
        )
    with Store(db) as store:
        store.require_secret(PSEUDONYMS.fingerprint)


def test_csv_and_parquet_hold_the_views_rows_with_a_manifest(db, run):
    fill(db)
    for name in ("out.csv", "out.PARQUET"):
        assert run("export", name, "--db", db, "--subreddit", "TOWN").status == 0
    table = pd.read_parquet("out.PARQUET").set_index("comment_id")
    stored = {name: row for name, row in comments_in(db).items() if name != "s"}
    for column in ("risk", "stance", "branch_id", "responsiveness"):
        assert table[column].to_dict() == {name: row[column] for name, row in stored.items()}
    ann = PSEUDONYMS.of("ann_b")
    assert list(table.loc["a", ["title", "body"]]) == [f"Thanks, u/{ann}", f"Ask u/{ann}.\r\n“é”"]
    assert list(table["body"])[-len(FORMULAS) :] == FORMULAS

    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        bodies = [row["body"] for row in csv.DictReader(file)]
    assert bodies == [table.loc["a", "body"], "", *(f"'{text}" for text in FORMULAS)]

    manifest = json.loads(Path("out.csv.manifest.json").read_text())
    assert (manifest["model_version"], manifest["filters"]["subreddits"]) == ("first", ["town"])
    assert [manifest["counts"][key] for key in ("comments", "threads", "without_text")] == [8, 1, 1]
    assert "model first" in manifest["methods"]
    assert [gap["subreddit"] for gap in manifest["gaps"]] == ["town"]

    run("export", "bare.parquet", "--db", db, "--no-text", "--since", "2024-03-03")
    (row,) = pd.read_parquet("bare.parquet").to_dict("records")
    assert (row["comment_id"], pd.isna(row["body"])) == ("s", True)


def test_a_refused_export_leaves_nothing_and_replaces_nothing(run, tmp_path):
    fill("rejoinder.db")
    Path("mine.csv").write_text("mine")
    for options, cause in [
        (["mine.csv"], "exists"),
        (["out.txt"], "names no format"),
        (["no/out.csv"], "no folder"),
        (["out.csv", "--tag", "Whimsy"], "neither a tag nor a signal"),
        (["out.csv", "--since", "2030-01-01"], "No tagged comment matches"),
        (["out.csv", "--model-version", "x"], "Its models: first"),
    ]:
        assert cause in run("export", *options).error
    assert [p.name for p in tmp_path.iterdir() if "rejoinder" not in p.name] == ["mine.csv"]
    assert Path("mine.csv").read_text() == "mine"


@pytest.mark.parametrize(
    "form",
    [
        "u/{}",
        "/u/{}",
        "U/{}",
        "(_u/{})",
        "u\\/{}",
        "https://old.reddit.com/user/{}/x",
        "well...@{}",
        "r/u_{}",
    ],
)
def test_every_spelling_of_a_mention_gets_the_authors_pseudonym(form):
    assert pseudonymised(form.format("Ann-1"), PSEUDONYMS) == form.format(PSEUDONYMS.of("ann-1"))
    assert pseudonymised("you/me, a@b.example", PSEUDONYMS) == "you/me, a@b.example"


@pytest.mark.parametrize("name", ["ann.lee", "José", "Иван_7"])
def test_a_mention_of_a_name_that_reddit_would_not_allow_is_replaced_whole(name):
    assert pseudonymised(f"Ask @{name}.", PSEUDONYMS) == f"Ask @{PSEUDONYMS.of(name)}."


def test_convokit_loads_the_corpus_and_so_does_replay(run, tmp_path, monkeypatch):
    fill("rejoinder.db")
    assert run("export", "corpus", "--format", "convokit").status == 0
    (source,) = find_sources([Path("corpus")], PSEUDONYMS)
    read = {entry.record.name: entry.record for entry in source.read()}
    assert (len(read), read["t1_f0"].parent, read["t1_s"].parent) == (10, "t1_a", "t3_t")
    assert (read["t3_s"].body, read["t1_gone"].is_removed) == ("Opening.", True)

    run("export", "bare", "--format", "convokit", "--no-text")
    (bare,) = find_sources([Path("bare")], PSEUDONYMS)
    assert [entry.record.id for entry in bare.read() if entry.record.is_deleted] == ["gone"]

    monkeypatch.setenv("HOME", str(tmp_path))  # it writes its settings there
    from convokit import Corpus

    corpus = Corpus("corpus")
    reply, thread = corpus.get_utterance("f0"), corpus.get_conversation("t3_s")
    assert (len(corpus.get_utterance_ids()), thread.check_integrity(verbose=False)) == (11, True)
    assert (reply.reply_to, reply.text, reply.meta["depth"]) == ("a", "=1+1", 1)
    assert thread.meta["title"] == f"Thanks, u/{PSEUDONYMS.of('ann_b')}"


def test_a_corpus_has_whole_trees_however_its_rows_are_fetched(db, run, monkeypatch):
    monkeypatch.setattr("rejoinder.store.comments._ROWS_A_FETCH", 2)
    posts = [submission(), comment("a"), comment("gone", "a", body=None, author=None)]
    posts += [comment("b", "gone"), comment("c", "b"), comment("empty", None, "t", body="")]
    feed(db, [*posts, comment("lone", "absent", "t")])
    run("export", "corpus", "--format", "convokit", "--db", db)
    said = map(json.loads, Path("corpus/utterances.jsonl").read_text().splitlines())
    assert [(each["id"], each["reply-to"], each["meta"]["is_placeholder"]) for each in said] == [
        *(("t3_s", None, False), ("a", "t3_s", False), ("b", "gone", False), ("c", "b", False)),
        *(("gone", "a", True), ("t3_t", None, True), ("lone", "absent", False)),
        *(("empty", "t3_t", True), ("absent", "t3_t", True)),
    ]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "corpus"])
def test_an_export_replays_to_the_same_rows_and_changes_nothing_in_its_own_store(run, name):
    texts = [*(text.strip() for text in FORMULAS), "'=1", "a &amp; b", 'Two\n\n"lines", é;']
    posts = [submission(body="=Opening."), comment("s", "c0"), comment("under", "s")]
    posts += [comment(f"c{n}", body=text, minute=n) for n, text in enumerate(texts)]
    posts += [comment("bot", is_notice=True), comment("lone", "absent", "t", subreddit="Field")]
    feed("first.db", [replace(post, author=PSEUDONYMS.of(post.author)) for post in posts])
    run("export", name, "--db", "first.db", *["--format", "convokit"] * (name == "corpus"))
    before = all_views("first.db")

    read = [e.record for source in find_sources([Path(name)], PSEUDONYMS) for e in source.read()]
    for db in ("second.db", "first.db"):
        feed(db, read)
        assert all_views(db) == before
