import json
import random
import signal

import pytest
from backports import zstd

from rejoinder.errors import RejoinderError
from tests.invented import (
    all_views,
    comments_in,
    dump_comment,
    dump_discussions,
    dump_submission,
    ndjson,
    select,
    write_dump,
)
from tests.services.processes import Process, rejoinder_command


def test_shuffled_and_duplicated_dumps_give_the_same_rows_with_the_real_model(run, tmp_path):
    records = dump_discussions(300)
    shuffled = random.Random(0).sample(records * 2, 2 * len(records))
    run("replay", write_dump(tmp_path / "ordered.ndjson", records), "--db", "ordered.db")
    outcome = run(
        "replay", write_dump(tmp_path / "shuffled.ndjson", shuffled), "--db", "shuffled.db"
    )
    assert (
        "Read 600 comments and 20 submissions: 300 tagged, 300 skipped, 0 rejected." in outcome.out
    )
    assert all_views("shuffled.db") == all_views("ordered.db")


def test_faults_cost_only_themselves_and_a_second_replay_adds_nothing(run, tmp_path, db):
    lines = [
        dump_submission(),
        b"{not json",
        b'"text"',
        {"id": "bare", "body": "No thread."},
        dump_comment("nul", body="a\0b"),
        dump_comment("surrogate", body="a\udc00b"),
        dump_comment("loop", "loop"),
        dump_comment("gone", body="[deleted]"),
        dump_comment("sound"),
    ]
    lost = zstd.compress(ndjson([dump_comment("lost")]))[:-9]
    (tmp_path / "RC.zst").write_bytes(zstd.compress(ndjson(lines)) + lost)

    count = json.loads(run("replay", "RC.zst", "--db", db, "--json").out)
    assert [count[key] for key in ("read", "tagged", "skipped", "rejected")] == [5, 4, 1, 4]
    assert set(comments_in(db)) == {"nul", "surrogate", "loop", "sound"}
    rejected = "SELECT position, cause FROM rejected ORDER BY position"
    before = all_views(db), select(db, rejected)
    assert [row["position"] for row in before[1]] == [2, 3, 4, 10]

    assert json.loads(run("replay", "RC.zst", "--db", db, "--json").out)["read"] == 0
    (tmp_path / "RC.zst").touch()
    assert json.loads(run("replay", "RC.zst", "--db", db, "--json").out)["tagged"] == 0
    assert (all_views(db), select(db, rejected)) == before

    (tmp_path / "RC.zst").write_bytes(zstd.compress(ndjson([*lines, dump_comment("lost")])))
    assert json.loads(run("replay", "RC.zst", "--db", db, "--json").out)["tagged"] == 1


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["SIGKILL", "Ctrl-C"])
def test_a_replay_that_is_stopped_resumes_to_the_rows_of_an_unbroken_one(run, tmp_path, stop):
    dump = write_dump(tmp_path / "RC.ndjson", dump_discussions(700))
    run("replay", dump, "--db", "unbroken.db")

    def has_begun():
        try:
            return comments_in("broken.db")
        except RejoinderError:
            return False

    # At this pace the whole would take a minute, so the signal cannot come too late.
    command = rejoinder_command("replay", dump, "--db", "broken.db", "--speed", 700)
    with Process(command, tmp_path / "replay.log") as replay:
        replay.wait_for(has_begun)
        assert replay.stop(stop) != 0
    assert "Traceback" not in replay.output()
    assert 0 < len(comments_in("broken.db")) < 700

    assert json.loads(run("replay", dump, "--db", "broken.db", "--json").out)["read"] < 700
    assert all_views("broken.db") == all_views("unbroken.db")


def test_filters_keep_whole_days_and_the_submission_as_context(run, tmp_path):
    march_2 = 1_709_337_600
    times = {
        "early": march_2 - 1,
        "first": march_2,
        "last": march_2 + 86_399,
        "late": march_2 + 86_400,
    }
    records = [dump_submission(), *(dump_comment(name, created_utc=t) for name, t in times.items())]
    records.append(dump_comment("elsewhere", thread="t", subreddit="city", created_utc=march_2))
    dump = write_dump(tmp_path / "RC.ndjson", records)

    outcome = run(
        "replay", dump, "--subreddit", "r/Town", "--since", "2024-03-02", "--until", "2024-03-02"
    )
    assert "3 skipped: outside the filters" in outcome.out
    kept = comments_in("rejoinder.db")
    assert {name: row["context_complete"] for name, row in kept.items()} == {"first": 1, "last": 1}
    run("replay", dump)
    assert len(comments_in("rejoinder.db")) == 5


@pytest.mark.parametrize(
    ("records", "options", "cause"),
    [
        ([dump_submission()], [], "only submissions"),
        ([dump_comment("a")], ["--subreddit", "city"], "No comment passed the filters"),
        ([dump_comment(name, "absent") for name in "abc"], [], "Almost no comment's parent"),
        ([dump_submission(), dump_comment("a", words="Hi")], ["--column", "text=words"], None),
    ],
)
def test_a_run_that_finds_no_comment_or_almost_no_parent_says_why(
    run, tmp_path, records, options, cause
):
    outcome = run("replay", write_dump(tmp_path / "RC.ndjson", records), *options)
    assert cause in outcome.err if cause else (outcome.status, outcome.err) == (0, "")


def test_no_name_reaches_the_store(run, tmp_path):
    run("replay", write_dump(tmp_path / "RC.ndjson", [dump_comment("a", author="Wilhelmina")]))
    assert comments_in("rejoinder.db")["a"]["author"].startswith("u_")
    assert b"wilhelmina" not in (tmp_path / "rejoinder.db").read_bytes().lower()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.zst"], "absent.zst does not exist"),
        (["letter.txt"], "letter.txt cannot be read"),
        (["."], "holds no comments"),
        (["letter.txt", "--column", "raw"], "is not ROLE=NAME"),
        (["letter.txt", "--since", "01/02/2024"], "is not an ISO date"),
    ],
)
def test_a_mistake_gets_one_line_and_makes_no_store(run, tmp_path, arguments, message):
    (tmp_path / "letter.txt").write_text("Dear reader")
    assert message in run("replay", *arguments).error
    assert not (tmp_path / "rejoinder.db").exists()


def test_a_post_with_anothers_id_is_rejected_by_its_file_and_line(run, db, tmp_path):
    (tmp_path / "f.csv").write_text("id,parent,thread,text\na,,s,A\nb,a,s,B\nb,,s,C\nc,b,s,D")
    run("replay", "f.csv", "--db", db)
    rejected = select(db, "SELECT source, position FROM rejected")
    assert rejected == [{"source": str(tmp_path / "f.csv"), "position": 4}]


def test_a_second_run_says_that_it_has_filled_in_missing_times(run, tmp_path):
    (tmp_path / "f.csv").write_text("id,parent,thread,text,wann\na,,s,Yes.,2024-03-01")
    run("replay", "f.csv")
    again = run("replay", "f.csv", "--column", "time=wann").out
    assert "1 skipped: already tagged, but their missing times are now filled in" in again
