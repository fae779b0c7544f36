import gzip
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from rejoinder.domain.tags import TAG_NAMES
from rejoinder.domain.text import normalise
from rejoinder.errors import RejoinderError
from rejoinder_training.datasets.batches import epoch_batches, stretches
from rejoinder_training.datasets.corpus import Label, split_off_dev, with_tags
from rejoinder_training.datasets.label_files import read_threads
from rejoinder_training.recipes import Recipe
from tests.invented import comment, submission
from tests.tiny_model import write_tag_corpus

POSTS = {p.name: p for p in (submission(), comment("a"), comment("b", "a"), comment("c", "b"))}
CLEAN = "comment_id,split,tags,maybe_tags,responsiveness\nc,dev,Sarcasm BAD,Ridicule,1\na,dev,,,\n"


def read(tmp_path, content):
    (tmp_path / "labels.csv").write_bytes(content.encode())
    return read_threads([tmp_path / "labels.csv"], POSTS)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "My labels\n\n" + CLEAN.replace("\na", "\n,,,,\n\na"),
        CLEAN.replace("comment_id,split,tags", '"Comment ID", Split ,TAGS').replace("dev", "DEV"),
        CLEAN.replace("Sarcasm BAD", '"sarcasm, bad"').replace(",1\n", ",1.0\n"),
    ],
)
def test_labels_read_the_same_however_they_were_saved(tmp_path, saved):
    (thread,) = read(tmp_path, saved)
    assert thread.split == "dev"
    assert [turn.parent for turn in thread.turns] == [None, 0, 1, 2]
    assert thread.labels == {1: Label(frozenset()), 3: Label({"Sarcasm", "BAD"}, {"Ridicule"}, 1)}


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (CLEAN.replace("BAD", "Snark"), "line 2: 'Snark' is not a tag"),
        (CLEAN.replace(",1\n", ",7\n"), "line 2: responsiveness is '7'"),
        (CLEAN.replace("a,dev", "z,dev"), "line 3: comment 'z' was not found"),
        (CLEAN.replace("c,dev", "c,final"), "line 2: split is 'final'"),
        (CLEAN.replace("Sarcasm BAD", "Sarcasm,BAD"), "line 2: it has more cells"),
        (CLEAN.replace("Sarcasm BAD", '"Sarcasm'), "line 2: a quotation mark is out of place"),
        (CLEAN + "c,dev,Answer,,\n", "line 4: comment 'c' was labelled differently above"),
        ("name,age\nAda,36\n", "is not a label file"),
    ],
)
def test_a_fault_names_its_line_and_cause(tmp_path, saved, message):
    with pytest.raises(RejoinderError, match=message):
        read(tmp_path, saved)


def test_the_tag_corpus_comes_to_the_same_text_as_reddits_markdown(tmp_path):
    flags = ",".join(str(int(name == "DirectNo")) for name in TAG_NAMES)
    header = f"index,tree_id,text,parent,{','.join(TAG_NAMES)}"
    rows = f"8,t,<quote>It is flat.</quote> No.,7,{flags}\n7,t,It is flat.,3,{flags}"
    (thread,) = read(tmp_path, f"{header}\n{rows}")
    assert normalise(thread.turns[1].text) == normalise("> It is flat.\n\nNo.")
    assert (thread.turns[1].parent, thread.labels[1].tags) == (0, {"DirectNo"})


def test_flags_are_targets_and_a_doubtful_one_counts_for_less_than_half(tmp_path):
    saved = "comment_id,tags,flags,maybe_flags,source,sample\na,,Attack,hate,town,selected\n"
    (label,) = read(tmp_path, saved)[0].labels.values()
    assert label.targets == {"attack": 1, "hate": 0.45, "threat": 0, "objection": 0}
    assert (label.source, label.is_random) == ("town", False)
    with pytest.raises(RejoinderError, match="line 2: 'rude' is not a flag"):
        read(tmp_path, saved.replace("Attack", "rude"))


def test_a_test_thread_is_never_trained_on_whichever_file_names_it(tmp_path):
    header = "thread_id,split,parent,text,agreement\n"
    splits = ["a,train", "a,test", "b,train", "b,dev", "c,train"]
    training, dev = split_off_dev(
        read(tmp_path, header + "".join(f"{s},P,R,agree\n" for s in splits))
    )
    assert ([t.id for t in training], [t.id for t in dev]) == (["c"], ["b"])


@pytest.mark.parametrize(
    ("saved", "label"),
    [
        (
            "thread_id,parent,text,agreement\n1,P,R,Disagree",
            Label(targets={"agree": 0, "disagree": 1}),
        ),
        (
            "thread_id;parent;text;agreement;niceness;sarcasm\n1;P;R;0,5;;0,25",
            Label(targets={"sarcasm": 0.25, "agree": 0.5, "disagree": 0.12}),
        ),
        (
            'id,text,labels\n1,R,"IdentityDirectedAbuse,CounterSpeech"',
            Label(targets={"attack": 0, "hate": 1}),
        ),
        ("id,text,labels\n1,R,Neutral", Label(targets={"attack": 0, "hate": 0, "threat": 0})),
        ("title,text,stance\nCMV: Ban cars,R,for", Label(positions={"Ban cars": ("for", None)})),
    ],
    ids=["agreement", "tone", "abuse", "no abuse", "stance"],
)
def test_a_related_corpus_gives_only_what_it_labels(tmp_path, saved, label):
    (tmp_path / "corpus.csv.gz").write_bytes(gzip.compress(saved.encode()))
    (thread,) = read_threads([tmp_path / "corpus.csv.gz"], {})
    assert thread.by_people
    assert (thread.turns[-1].text, thread.labels) == ("R", {len(thread.turns) - 1: label})


def test_the_invented_exchanges_fill_their_slots_and_keep_each_row_in_one_split():
    threads = read_threads([Path(__file__).parents[2] / "training/invented/exchanges.tsv"], {})
    assert all(t.is_invented and "{" not in t.turns[-1].text for t in threads)
    assert {t.split for t in threads} == {"train", "dev", "test"}
    assert len({(t.id, t.split) for t in threads}) == len({t.id for t in threads}) < len(threads)


def test_a_further_corpuss_dev_split_does_not_stand_in_for_the_tagged_one(tmp_path):
    tagged = read_threads([write_tag_corpus(tmp_path / "trees.csv", trees=10)], {})
    further = read(tmp_path, "id,split,text,labels\nx,dev,R,Neutral")
    assert len(with_tags(split_off_dev([*tagged, *further])[1])) == 2


def test_a_file_named_test_is_not_trained_on(tmp_path):
    (tmp_path / "Test.csv").write_text("comment_id,tags\na,Answer")
    assert [thread.split for thread in read_threads([tmp_path], POSTS)] == ["test"]


def test_a_thread_that_is_drawn_in_part_comes_round_evenly(tmp_path):
    (thread,) = read(tmp_path, CLEAN)
    pool = stretches([replace(thread, id=str(n), repeats=0.5) for n in range(9)], 1)
    epochs = [epoch_batches(pool, Recipe(), epoch) for epoch in range(4)]
    drawn = Counter(e.thread.id for epoch in epochs for batch in epoch for e in batch)
    assert drawn == dict.fromkeys(map(str, range(9)), 2 * len(thread.labels))
