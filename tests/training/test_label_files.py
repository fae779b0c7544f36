import pytest

from rejoinder.domain.tags import TAG_NAMES
from rejoinder.domain.text import normalise
from rejoinder.errors import RejoinderError
from rejoinder_training.datasets.corpus import Label
from rejoinder_training.datasets.label_files import read_threads
from tests.invented import comment, submission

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
