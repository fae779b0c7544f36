"""Files of one name, which may or may not be one forum."""

import shutil
from pathlib import Path

import pytest

from rejoinder.store.writer import Store
from rejoinder_stream.pipeline.pipeline import Pipeline
from rejoinder_stream.pipeline.replay import replay
from rejoinder_stream.sources.files.discovery import find_sources
from rejoinder_stream.sources.files.namesakes import keep_forums_apart
from rejoinder_stream.sources.source import Selection
from tests.invented import PSEUDONYMS, ContextHashTagger, comments_in, select, write_dump


def table(folder, ids=(1, 2), about=None, **columns):
    Path(folder).mkdir(exist_ok=True)
    header = ",".join(["id,parent,thread,author,time,text", *columns])
    cells = (f"{n},,7,Ann,2024-03-01 12:00,{about or folder} {n}" for n in ids)
    rows = [",".join([row, *columns.values()]) for row in cells]
    Path(folder, "comments.csv").write_text("\n".join([header, *rows]))
    return folder


def replayed(*folders):
    """Each stored text with its community, after one command."""
    sources = find_sources(map(Path, folders), PSEUDONYMS)
    with Store("run.db") as store:
        keep_forums_apart(sources, store)
        replay(sources, Pipeline(store, ContextHashTagger()), Selection())
    return sorted((each["body"], each["subreddit"]) for each in comments_in("run.db").values())


APART = [("a 1", "comments"), ("a 2", "comments"), ("b 1", "comments~2"), ("b 2", "comments~2")]


@pytest.mark.parametrize("is_one_command", [True, False])
def test_two_forums_in_files_of_one_name_share_nothing(is_one_command, caplog):
    if not is_one_command:
        replayed(table("a"))
    assert replayed(*[table("a")] * is_one_command, table("b")) == APART
    assert len({each["author"] for each in comments_in("run.db").values()}) == 2
    assert caplog.text.count("kept apart, as comments~2") == 1


def test_a_file_stays_its_forum_when_it_is_moved_or_saved_again_with_other_rows():
    replayed(table("a"), table("b"))
    assert replayed(shutil.move("b", "moved"), shutil.move("a", "too")) == APART
    assert replayed(table("later", (2, 3), "b"))[-1] == ("b 3", "comments~2")
    assert len(replayed(table("later", (3, 4), "b"), table("too", (1, 2, 5), "a"))) == 7


def test_a_file_whose_comments_were_all_edited_stays_its_forum():
    replayed(table("a"))
    assert replayed(table("a", about="z")) == [("z 1", "comments"), ("z 2", "comments")]


def test_files_of_one_name_whose_ids_do_not_clash_are_one_forum():
    assert {community for _, community in replayed(table("a"), table("b", (3, 4)))} == {"comments"}


def test_two_forums_may_each_have_a_board_of_one_name():
    found = replayed(table("a", [1], forum="Chat"), table("b", [1], forum="Chat"))
    assert found == [("a 1", "Chat"), ("b 1", "Chat@chat~2")]


def test_each_forum_keeps_the_titles_in_its_own_folder():
    for folder in "ab":
        Path(table(folder, [ord(folder)]), "threads.csv").write_text(f"id,title\n7,On {folder}")
    replayed("a", "b")
    titles = select("run.db", "SELECT title, site FROM posts WHERE title IS NOT NULL ORDER BY 1")
    assert [tuple(each.values()) for each in titles] == [
        ("On a", "comments"),
        ("On b", "comments~2"),
    ]


def test_two_corpora_of_one_name_share_nothing():
    for folder in "ab":
        Path(folder, "corpus").mkdir(parents=True)
        said = {"id": "1", "root": "1", "text": folder, "user": "Ann"}
        write_dump(Path(folder, "corpus", "utterances.jsonl"), [said])
    assert replayed("a", "b") == [("a", "corpus"), ("b", "corpus~2")]
