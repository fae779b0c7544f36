import csv
import io
import json

from tests.invented import comment, comments_in, feed, submission

BODIES = {"a": '=HYPERLINK("x"), twice', "b": "\x1b[2J[bold]red[/bold] :smile:\nNext line"}
SQL = "SELECT comment_id, body, created_at, -1 AS n FROM tagged_comments ORDER BY comment_id"


def query(run, db, *options):
    feed(db, [submission(), *(comment(name, body=body) for name, body in BODIES.items())])
    return run("query", SQL, "--db", db, *options).out


def test_json_is_exact_and_the_same_from_both_databases(run, db):
    assert json.loads(query(run, db, "--format", "json")) == [
        {"comment_id": name, "body": body, "created_at": "2024-03-01 12:01:00", "n": -1}
        for name, body in BODIES.items()
    ]


def test_csv_keeps_text_from_becoming_a_formula(run):
    rows = list(csv.DictReader(io.StringIO(query(run, "s.db", "--format", "csv"))))
    assert [(row["body"], row["n"]) for row in rows] == [
        (f"'{BODIES['a']}", "-1"),
        (BODIES["b"], "-1"),
    ]


def test_a_table_keeps_text_from_steering_the_terminal(run):
    table = query(run, "s.db")
    assert "[2J[bold]red[/bold] :smile: Next line" in table
    assert "\x1b" not in table


def test_a_query_that_finds_nothing_gives_an_empty_json_list(run):
    feed("rejoinder.db")
    assert json.loads(run("query", SQL, "--format", "json").out) == []


def test_a_write_or_a_slip_gets_one_line(run, db):
    feed(db, [comment("a")])
    assert "read-only" in run("query", "DELETE FROM taggings", "--db", db).error
    assert list(comments_in(db)) == ["a"]
    assert "nowhere" in run("query", "SELECT * FROM nowhere", "--db", db).error
