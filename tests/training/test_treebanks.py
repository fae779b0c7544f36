import tarfile

import pytest

from rejoinder.domain.rst import Join
from rejoinder.errors import RejoinderError
from rejoinder_training.datasets.treebanks.discovery import read_treebank, training_split
from rejoinder_training.datasets.treebanks.gum import read_gum
from rejoinder_training.datasets.treebanks.rs3 import read_rs3
from tests.tiny_treebank import RS3

DIS = """( Root (span 1 3)
  ( Nucleus (span 1 2) (rel2par joint-list)
    ( Satellite (leaf 1) (rel2par attribution-positive) (text _!Ann said ( Root (leaf 9)_!) )
    ( Nucleus (leaf 2) (rel2par span) (text _!it 's late ._!) )
  )
  ( Nucleus (leaf 3) (rel2par joint-list) (text _!Go ._!) )
)"""
TOKENS = [
    "# newpar",
    ("1", "Ann", "Discourse=a"),
    ("2", "said", "_"),
    ("3-4", "it's", "_"),
    ("3", "it", "Discourse=b"),
    ("4", "'s", "_"),
    ("4.1", "elided", "_"),
    ("5", "late", "SpaceAfter=No"),
    ("6", ".", "_"),
    "",
    "# newpar",
    "# newpar_block = p",
    ("1", "Go", "Discourse=c|SpaceAfter=No"),
    ("2", ".", "_"),
]
CONLLU = "\n".join(t if isinstance(t, str) else "\t".join([*t[:2], *"_" * 7, t[2]]) for t in TOKENS)


def test_gum_gives_the_untokenised_text_with_its_tree():
    read = read_gum(DIS, CONLLU)
    assert read.units == ("Ann said ", "it's late. ", "Go.")
    assert (read.paragraphs, read.sentences) == ((0, 2), (0, 2))
    assert read.tree.joins == (Join(0, 1, 2, "attribution", "SN"), Join(0, 2, 3, "joint", "NN"))


def test_rs3_gives_the_tree_worked_out_on_paper():
    read = read_rs3(RS3.encode())
    assert read.paragraphs == (0, 3)
    assert read.tree.joins == (
        Join(0, 1, 2, "cause", "NS"),
        Join(3, 4, 5, "condition", "SN"),
        Join(0, 2, 3, "elaboration", "NS"),
        Join(0, 3, 5, "contrast", "NN"),
    )


def test_several_nuclei_branch_to_the_right():
    segments = "".join(f'<segment id="{n}" parent="g" relname="list">x</segment>' for n in "abc")
    body = f'<body>{segments}<group id="g" type="multinuc"/></body>'
    xml = f'<rst><rel name="list" type="multinuc"/>{body}</rst>'
    assert [join[:3] for join in read_rs3(xml.encode()).tree.joins] == [(1, 2, 3), (0, 1, 3)]


def test_archives_and_files_as_people_save_them_read_alike(tmp_path):
    (tmp_path / "plain.rs3").write_text(RS3)
    saved = RS3.replace("\n", "\r\n").replace('"cause"', '"Cause"')
    (tmp_path / "SAVED.RS3").write_text(saved, encoding="utf-8-sig")
    (tmp_path / "wide.rs3").write_text(RS3, encoding="utf-16")
    with tarfile.open(tmp_path / "more.tar.xz", "w:xz") as archive:
        archive.add(tmp_path / "plain.rs3", "inside/test.news_1_part_2.rs3")
    documents = read_treebank([tmp_path])
    assert [document.text for document in documents] == [read_rs3(RS3.encode())] * 4
    assert (documents[2].source, documents[2].split, documents[2].genre) == (
        "test.news_1",
        "test",
        "news",
    )


def test_masked_texts_and_non_commercial_genres_are_left_out(tmp_path):
    masked = CONLLU
    for word in ("Ann", "said", "it\t", "'s", "late", "Go"):
        masked = masked.replace(f"\t{word}", "\t_" + "\t" * word.endswith("\t"))
    for name, conllu in (("a", CONLLU), ("b", CONLLU), ("c", masked)):
        (tmp_path / f"{name}.dis").write_text(DIS)
        (tmp_path / f"{name}.conllu").write_text(conllu)
    (tmp_path / "splits.tsv").write_text("doc\tsplit\tgenre\na\ttrain\tnews\nb\ttrain\tfiction\n")
    documents = read_treebank([tmp_path])
    assert [d.name for d in training_split(documents, non_commercial=True)] == ["a", "b"]
    assert [d.name for d in training_split(documents, non_commercial=False)] == ["a"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.rs3", RS3[:-9], "not valid XML"),
        ("a.rs3", RS3.replace(' parent="9" relname="contrast"', "", 1), "do not form one tree"),
        ("a.rs3", RS3.replace('id="9" type', 'id="9" parent="7" type'), "do not form one tree"),
        ("a.rs3", RS3.replace('parent="1"', 'parent="5"'), "not next to its nucleus"),
        ("a.rs3", RS3.replace('"cause">', '"whimsy">'), "'whimsy' is unknown"),
        ("a.dis", DIS, "Put its .conllu file beside it"),
        ("a.tar.xz", "not an archive", "not a whole archive"),
        ("a.txt", "", "holds no .rs3 or .dis file"),
    ],
    ids=range(8),
)
def test_a_faulty_treebank_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(RejoinderError, match=cause):
        read_treebank([tmp_path])
