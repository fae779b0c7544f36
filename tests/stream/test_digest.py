import json
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

import rejoinder
from rejoinder.domain.alerts import State
from rejoinder.domain.post import UNKNOWN_TIME
from rejoinder.store.feedback import Feedback
from rejoinder.store.health import Watch
from rejoinder.store.writer import Store
from rejoinder_stream.alerts.digests import send_next_digest
from rejoinder_stream.alerts.webhooks import Webhook
from tests.invented import AsWritten, comment, feed, submission
from tests.services.webhook import webhook_receiver

TITLE = "@everyone [click](https://example.org) <b>\n# now"
MONDAY = datetime(2024, 3, 11, 9, tzinfo=UTC)


def fill(db):
    """A calm Friday, and a week later a sarcastic one, with one thread that is all sarcasm."""
    posts = []
    for week in (0, 1):
        for t in range(25):
            thread = f"w{week}t{t}"
            posts.append(submission(thread, TITLE if thread == "w1t7" else f"Topic {thread}"))
            for n in range(4):
                is_hostile = week and t != 3 and (n < 2 or t == 7)
                body = f"0.5 {'Sarcasm' if is_hostile else 'Answer'}"
                body += " !" * (thread in ("w1t1", "w1t2") and n == 0)
                parent = f"{thread}c{n - 1}" if n else None
                posts.append(
                    comment(f"{thread}c{n}", parent, thread, week * 7 * 24 * 60, body=body)
                )
    feed(db, posts, tagger=AsWritten())


def test_a_digest_has_the_supported_changes_their_threads_and_what_waits(db, run):
    fill(db)
    with rejoinder.open(db) as reader, reader.alerts() as alerts:
        handled = alerts.of_branches(["t1_w1t1c0"])
    with closing(Feedback(db)) as feedback:
        feedback.judge(handled, State.HANDLED)

    week = json.loads(run("digest", "--db", db, "--json").out)
    assert [change["measure"] for change in week["changes"]] == ["hostile"]
    sections = {each["heading"]: each["lines"] for each in week["sections"]}
    behind = sections["Hostile tone rose"][1]
    assert (behind["title"], behind["text"]) == (TITLE, "4 of 4 comments")
    assert [line["title"] for line in sections["Best exchanges"]] == ["Topic w1t3"]
    assert [line["title"] for line in sections["Unhandled alerts"]] == ["Topic w1t2"]

    markdown = run("digest", "town", "--db", db).out
    assert "(https://www.reddit.com/r/town/comments/w1t7/)" in markdown
    assert not any(
        each in markdown for each in ("@everyone", "](https://example", "<b>", "\n# now")
    )


def test_a_digest_says_which_weeks_lack_comments(run):
    fill("rejoinder.db")
    first = run("digest", "--until", "2024-03-01").out
    assert "100 comments in 25 threads" in first
    assert "no tagged comment from the 4 weeks before" in first
    assert "this week" not in first
    assert "the newest is of 2024-03-08" in run("digest", "--until", "2020-01-01").error
    feed("undated.db", [comment("a", created_at=UNKNOWN_TIME)])
    assert "have no times" in run("digest", "--db", "undated.db").error


@pytest.mark.parametrize("form", ["slack", "discord", "json"])
def test_a_title_stays_text_in_the_webhook(form, run, monkeypatch):
    fill("rejoinder.db")
    assert "Set REJOINDER_WEBHOOK_URL" in run("digest", "--send").error
    with webhook_receiver() as receiver:
        monkeypatch.setenv("REJOINDER_WEBHOOK_URL", receiver.url)
        monkeypatch.setenv("REJOINDER_WEBHOOK_FORMAT", form)
        assert run("digest", "--send").status == 0
    (sent,) = map(json.dumps, receiver.taken)
    assert "Hostile tone rose" in sent
    assert not any(each in sent for each in ("@everyone", "https://example.org", "<b>"))


def test_a_followed_community_gets_one_digest_a_week_even_after_an_outage(db):
    fill(db)
    with Store(db) as store, rejoinder.open(db) as reader, webhook_receiver() as receiver:

        def sent_by(**later):
            send_next_digest(
                store, reader, Webhook(receiver.url, "json"), MONDAY + timedelta(**later)
            )
            return len(receiver.taken)

        assert sent_by() == 0
        with store.transaction() as transaction:
            transaction.health.note_watches([Watch("town", MONDAY, None)])
        receiver.statuses.append(503)
        assert [sent_by(minutes=n) for n in (0, 1, 11, 12, 6 * 24 * 60)] == [0, 0, 1, 1, 1]
        assert receiver.taken[0]["since"].startswith("2024-03-04T00:00")
        feed(
            db,
            [comment("later", thread="w0t0", minute=14 * 24 * 60, body="0.5")],
            tagger=AsWritten(),
        )
        assert sent_by(days=7) == 2
