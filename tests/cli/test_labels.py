import io
from pathlib import Path

import pandas as pd
import pytest

import rejoinder
from tests.invented import comment, comments_in, feed, select


def import_sheet(run, path, text, *options):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text)
    return run("labels", "--import", path, *options)


def stored_answers():
    rows = select("rejoinder.db", "SELECT * FROM answers ORDER BY name, rater")
    return [(row["name"][3:], row["rater"], row["value"]) for row in rows]


@pytest.mark.parametrize("theirs", ["your_hostile\na,no", "your_tags\na,none"], ids=["no", "tags"])
def test_a_second_raters_file_of_the_same_name_replaces_nothing(run, theirs):
    feed("rejoinder.db", [comment("a")])
    import_sheet(run, "ann/sample.csv", "comment_id,your_hostile\na,yes")
    assert "--rater NAME" in import_sheet(run, "bo/sample.csv", f"comment_id,{theirs}").error
    run("labels", "--import", "bo/sample.csv", "--rater", "Bo")
    with rejoinder.open("rejoinder.db") as reader:
        said = {label.rater: label.answers["hostile"] for label in reader.sample().labels}
    assert said == {"sample": 1, "bo": 0}


def test_a_rater_can_go_on_with_a_sheet_and_can_change_it_by_name(run):
    feed("rejoinder.db", [comment("a"), comment("b")])
    import_sheet(run, "ann.csv", "comment_id,your_hostile\na,yes\nb,")
    import_sheet(run, "ann.csv", "comment_id,your_hostile\na,yes\nb,no")
    assert stored_answers() == [("a", "ann", 1), ("b", "ann", 0)]
    import_sheet(run, "ann.csv", "comment_id,your_hostile\na,0.0", "--rater", "ann")
    assert stored_answers() == [("a", "ann", 0), ("b", "ann", 0)]


def test_an_empty_cell_keeps_the_rating_that_was_given_before(run):
    feed("rejoinder.db", [comment("a")])
    import_sheet(run, "ann.csv", "comment_id,your_tags,your_responsiveness\na,Answer,2")
    import_sheet(run, "ann.csv", "comment_id,your_tags,your_responsiveness\na,Answer,")
    assert run("labels").out.splitlines()[1] == "a,Answer,,2,1"


def test_a_sheet_has_the_ids_of_the_views_and_survives_a_spreadsheet_that_rounds_them(run):
    feed("rejoinder.db", [comment("1e5"), comment("100000")])
    sheet = run("labels", "--sample", 2, "--measure", "hostile").out
    rows = pd.read_csv(io.StringIO(sheet), dtype=str).sort_values("comment_id")
    assert list(rows["comment_id"]) == sorted(comments_in("rejoinder.db"))
    saved = rows.assign(comment_id=100000, your_hostile=["no", "yes"]).to_csv(index=False)
    import_sheet(run, "ann.csv", saved)
    assert stored_answers() == [("100000", "ann", 0), ("1e5", "ann", 1)]


@pytest.mark.parametrize(
    "text",
    [
        "comment_id,your_hostile\nt1_a,yes\nt1_b,no",
        "\ufeffComment ID;Your Hostile\r\na;TRUE\r\n;\r\nb;0,0\r\n",
        "Ann's labels\n\nyour_hostile\trow_key\n Y \tcomment a\nnone\tcomment b",
    ],
    ids=["as 0.4.0 wrote it", "from a European spreadsheet", "with a title and tabs"],
)
def test_a_sheet_gives_the_same_labels_however_it_was_saved(run, text):
    feed("rejoinder.db", [comment("a"), comment("b")])
    import_sheet(run, "ann.csv", text)
    assert stored_answers() == [("a", "ann", 1), ("b", "ann", 0)]


def test_no_abuse_is_also_no_kind_of_abuse(run):
    feed("rejoinder.db", [comment("a")])
    import_sheet(run, "ann.csv", "comment_id,your_abuse\na,no")
    assert stored_answers() == [("a", "ann", 0)] * 4


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b,maybe", "line 3: your_hostile is 'maybe'"),
        ("other,yes", "no comment of this id"),
        ("a,no", "other labels above"),
    ],
)
def test_a_sheet_with_a_fault_is_refused_whole(run, row, cause):
    feed("rejoinder.db", [comment("a"), comment("b")])
    assert cause in import_sheet(run, "ann.csv", f"comment_id,your_hostile\na,yes\n{row}").error
    assert stored_answers() == []
