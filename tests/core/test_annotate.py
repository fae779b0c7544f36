import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rejoinder
from rejoinder import RejoinderError
from rejoinder.domain.columns import ANNOTATIONS
from rejoinder.domain.tags import TAG_NAMES
from rejoinder_stream.sources.files.discovery import find_sources
from tests.invented import (
    PSEUDONYMS,
    AsWritten,
    ContextHashTagger,
    comment,
    dump_comment,
    dump_discussions,
    feed,
    select,
    submission,
    write_dump,
)

RESULTS = ["responsiveness", "risk", "stance", "premise", *TAG_NAMES]


def annotate(frame, tagger=None, **options):
    return rejoinder.annotate(frame, model=tagger or ContextHashTagger(context_size=2), **options)


def replayed(path):
    posts = [entry.record for source in find_sources([path], PSEUDONYMS) for entry in source.read()]
    feed("store.db", posts, tagger=ContextHashTagger(context_size=2))
    sql = "SELECT * FROM tagged_comments JOIN tag_probabilities USING (comment_id)"
    return pd.DataFrame(select("store.db", sql)).set_index("source_id")[RESULTS].sort_index()


def test_rows_come_back_as_they_were_given_with_the_results_of_replay(tmp_path):
    records = dump_discussions(300)
    records[20]["body"] = "[deleted]"
    frame = pd.DataFrame(records[10:]).sample(frac=1, random_state=0).set_axis([7, 3] * 150)
    frame["vector"] = [np.zeros(3)] * 300
    before = frame.copy()
    found = annotate(frame, submissions=pd.DataFrame(records[:10]))
    assert list(found.columns) == [*before.columns, *ANNOTATIONS]
    pd.testing.assert_frame_equal(found[before.columns], before)
    pd.testing.assert_frame_equal(frame, before)
    assert not any(tmp_path.iterdir())

    tagged = found[found["untagged_because"].isna()].set_index("id")[RESULTS].sort_index()
    expected = replayed(write_dump(Path("RC.ndjson"), records))
    pd.testing.assert_frame_equal(tagged, expected, check_names=False)


def test_a_row_without_tags_stays_and_says_why():
    rows = [dump_comment("a"), dump_comment("b", body="[removed]"), dump_comment("c", body=None)]
    rows += [dump_comment("d", body="Auf Deutsch."), dump_comment("a", "b"), dump_comment("e f")]
    found = annotate(pd.DataFrame(rows).convert_dtypes())
    reasons = ["deleted", "empty", "language", "another record", "not a name"]
    assert list(found["tags"].notna()) == [True] + [False] * 5
    assert all(map(str.__contains__, found["untagged_because"][1:], reasons))


def test_text_alone_is_enough_and_a_parents_text_brings_responsiveness():
    frame = pd.DataFrame({"Text": ["0.3 Sarcasm", "0.9 Answer Positive", "0.5"]})
    alone = annotate(frame, AsWritten())
    assert list(alone["tags"]) == ["Sarcasm", "Answer Positive", ""]
    assert alone["responsiveness"].isna().all()

    parents = ["0.1 Why?", None, "0.2 How?"]
    for name, options in (("parent_text", {}), ("parent", {"parent_text": "parent"})):
        paired = annotate(frame.assign(**{name: parents}), AsWritten(), **options)
        assert list(paired["responsiveness"].fillna(-1)) == [0.3, -1, 0.5]
    titled = annotate(frame.assign(title="Ban cars", thread_id=[1, 1, 2]), AsWritten())
    assert titled["stance"].notna().all()
    assert list(titled["thread_key"]) == ["1", "1", "2"]
    assert list(annotate(frame[:0]).columns) == ["Text", *ANNOTATIONS]


def test_columns_can_be_named_and_the_index_can_be_the_id():
    frame = pd.DataFrame(
        {"said": ["0.1 A", "0.7 B"], "answers": [None, 1]}, pd.Index([1, 2], name="id")
    )
    found = annotate(frame, AsWritten(), text="said", parent="answers")
    assert found.loc[2, "responsiveness"] == 0.7


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        (["said"], {}, 'text="NAME"'),
        (["text", "body"], {}, "both text and body"),
        (["text", "parent_id"], {}, "no column for: id"),
        (["text"], {"text": "raw"}, "no column raw"),
        (["text"], {"txet": "text"}, "no column's role"),
        (["text", "tags"], {}, "prefix="),
    ],
)
def test_a_frame_that_cannot_be_read_is_refused_with_the_remedy(columns, options, cause):
    with pytest.raises(RejoinderError, match=cause):
        annotate(pd.DataFrame({name: ["Words."] for name in columns}), **options)


def test_progress_shows_in_a_notebook_only(monkeypatch, capsys):
    frame = pd.DataFrame({"text": ["Words."]})
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    annotate(frame)
    assert not capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    annotate(frame)
    assert "Annotating: 100%" in capsys.readouterr().err


def test_the_import_is_instant_and_the_shipped_model_needs_no_torch_secret_or_file(tmp_path):
    program = """
import sys, rejoinder
assert not {"pandas", "numpy", "sqlalchemy"} & set(sys.modules)
import pandas as pd
found = rejoinder.annotate(pd.DataFrame({"text": ["Thank you!"], "parent_text": ["It is open."]}))
assert 0 <= found["responsiveness"][0] <= 1 and "torch" not in sys.modules
"""
    environment = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("columns", "threads"),
    [
        ({}, [0, 1, 2, 3, 4]),
        ({"text": ["Thanks."] * 5}, [0, 1, 2, 3, 4]),
        ({"parent_text": ["Why?", "How?", "Why?", None, None]}, [0, 1, 0, 2, 3]),
        ({"parent_text": ["B", "D", "Why?", None, "A"]}, [0, 0, 1, 0, 0]),
        ({"parent_text": ["B", "A", "A", "[deleted]", "[deleted]"]}, [0, 0, 0, 1, 2]),
        ({"parent_text": [*"VWXYZ"], "title": ["Cars", "Bikes"] * 2 + ["Cars"]}, [0, 1, 0, 1, 0]),
        ({"parent_text": "Yes.", "id": [*"abcde"], "parent_id": [*"xyxaz"]}, [0, 1, 0, 0, 2]),
    ],
    ids=["alone", "same text", "siblings", "chain", "circle and deleted", "titles", "ids"],
)
def test_rows_without_a_tree_share_a_thread_where_they_show_it(columns, threads):
    frame = pd.DataFrame({"text": [*"ABCDE"]} | columns)
    named = {"parent_text": "parent_text"} if "id" in columns else {}
    assert list(annotate(frame, **named)["thread_key"].factorize()[0]) == threads


def test_replies_to_one_parent_are_one_thread_in_an_interval_even_if_annotated_apart():
    texts = [f"0.5 {'Sarcasm' * (n % 2)}" for n in range(30)] * 10
    frame = pd.DataFrame({"text": texts, "parent_text": [f"0.1 {n % 30}" for n in range(300)]})
    parts = [annotate(part, AsWritten()) for part in (frame[:100], frame[100:])]
    found = rejoinder.estimate(pd.concat(parts), "hostile")
    assert (found.threads, found.value) == (30, 0.5)
    assert found.high - found.low > 0.3  # 300 independent rows would give 0.11


@pytest.fixture
def convokit(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))  # it writes its settings there
    import convokit

    return convokit


def test_a_convokit_corpus_gains_the_results_of_replay_and_loses_nothing(convokit):
    def utterance(id_, parent, text):
        speaker = convokit.Speaker(id=f"by-{id_}")
        place = {"id": id_, "conversation_id": "top", "reply_to": parent}
        return convokit.Utterance(**place, speaker=speaker, text=text, meta={"mine": [id_]})

    said = [
        ("top", None, "Opening."),
        ("a", "top", "Yes."),
        ("b", "a", "[deleted]"),
        ("c", "b", "No."),
    ]
    corpus = convokit.Corpus(utterances=[utterance(*each) for each in said])
    corpus.get_conversation("top").add_meta("title", "Ban cars")
    corpus.dump("corpus", base_path=".")

    annotator = rejoinder.convokit.Annotator(ContextHashTagger(context_size=2))
    assert annotator.fit_transform(annotator.transform(corpus)) is corpus
    assert [(u.id, u.reply_to, u.text) for u in corpus.iter_utterances()] == said
    meta = pd.DataFrame({u.id: u.meta.to_dict() for u in corpus.iter_utterances()}).T
    assert list(meta["mine"]) == [["top"], ["a"], ["b"], ["c"]]
    assert meta.loc["b", "untagged_because"] == "deleted or empty"
    expected = replayed(Path("corpus"))
    assert meta.loc[["a", "c"], TAG_NAMES].equals(expected[[*TAG_NAMES]].astype(object))

    corpus.get_utterance("a").add_meta("own_stance", "mine")
    with pytest.raises(RejoinderError, match="prefix"):
        rejoinder.convokit.Annotator(prefix="own_").transform(corpus)


def test_every_conversation_of_an_unfiltered_export_is_whole(convokit, run):
    posts = [
        submission(),
        comment("gone", body=None),
        comment("foreign", "gone", body="Auf Deutsch."),
    ]
    posts += [comment("a", "foreign"), comment("orphan", "missing"), comment("loop", "loop")]
    feed("rejoinder.db", [*posts, comment("untitled", thread="t")])
    run("export", "corpus", "--format", "convokit")
    corpus = convokit.Corpus("corpus")
    assert [each.check_integrity(verbose=False) for each in corpus.iter_conversations()] == [
        True
    ] * 2
    placeholders = {u.id: u.reply_to for u in corpus.iter_utterances() if u.meta["is_placeholder"]}
    assert placeholders == {"gone": "t3_s", "foreign": "gone", "missing": "t3_s", "t3_t": None}
