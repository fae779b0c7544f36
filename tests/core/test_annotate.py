import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rejoinder
from rejoinder import RejoinderError
from rejoinder.domain.tags import TAG_NAMES
from rejoinder.frames import ANNOTATIONS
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


def test_frames_are_corrected_by_drawn_labels_alone():
    texts = [f"0.5 {'Sarcasm' * (n % 10 == 0)}" for n in range(400)]
    frame = annotate(pd.DataFrame({"text": texts}), AsWritten(), prefix="m_")
    drawn = rejoinder.sample(frame, 200, seed=0, prefix="m_")
    assert list(drawn.columns) == ["text", "chance"]
    drawn["hostile"] = np.where((drawn.index % 10 == 0) | (drawn.index >= 200), "yes", "No")

    assert "Uncorrected" in str(rejoinder.estimate(frame, "hostile", prefix="m_"))
    found = rejoinder.compare(frame[:200], frame[200:], "hostile", drawn, prefix="m_")
    assert (found.is_corrected, found.difference) == (True, pytest.approx(0.9))
    of_a_part = drawn[drawn.index < 200]
    assert "no chance" in rejoinder.estimate(frame, "hostile", of_a_part, prefix="m_").note
    with pytest.raises(RejoinderError, match="Only randomly drawn"):
        rejoinder.estimate(frame, "hostile", drawn.drop(columns="chance"), prefix="m_")
    with pytest.raises(RejoinderError, match="holds 3"):
        rejoinder.estimate(frame, "hostile", drawn.assign(hostile=3), prefix="m_")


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
