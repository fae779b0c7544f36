"""The schedule of checks for edits and deletion, and what `status` says of it."""

from datetime import timedelta

import pytest

from rejoinder.store.writer import Store
from rejoinder_stream.sources.live.lookups import Schedule
from tests.invented import START, comment, select
from tests.old_stores import store_in_format
from tests.services.lemmy import StandInLemmy
from tests.stream.live.following import status


@pytest.fixture
def forum(clock):
    with StandInLemmy(clock) as stand_in:
        yield stand_in


def test_checks_come_at_the_set_ages_then_twice_as_far_apart_then_monthly():
    schedule, post, ages = Schedule("a", [120, 15, 2880]), comment("a", minute=0), [timedelta()]
    for _ in range(9):
        ages.append(schedule.recheck(post, START + ages[-1]).due_at - START)
    assert ages[1:3] == [timedelta(minutes=15), timedelta(hours=2)]
    assert [age.days for age in ages[3:]] == [2, 4, 8, 16, 32, 62, 92]
    assert Schedule("a", []).recheck(post, START) is None


def test_status_shows_how_far_behind_the_checks_are(forum, start, clock, db, run):
    clock.sleep(-3 * 3600)
    said = forum.say("Three hours ago.", forum.open(ago=60))
    start(db)(10)
    (backlog,) = status(db).rechecks
    assert (backlog.site, backlog.posts) == (forum.host, 2)
    assert backlog.due_since.timestamp() == said.at - 60 + 900
    assert f"2 on {forum.host}, the oldest due 2 h ago" in run("status", "--db", db).out
    clock.sleep(3 * 3600)
    start(db)(10)
    assert "Checks for edits and deletion: up to date" in run("status", "--db", db).out


def test_an_older_store_has_its_live_posts_checked_again_and_no_others(db, monkeypatch):
    then, live = "'2026-01-01 00:00:00'", 1_780_000_000
    posts = {
        "live": ("Town", "'Words.'", live),
        "recent": ("Town", "'Words.'", live),
        "deleted": ("Town", "NULL", live),
        "dumped": ("Town", "'Words.'", 1_700_000_000),
        "demo": ("DemoTownHall", "'Words.'", 0),
    }
    with store_in_format("0005", db, monkeypatch) as connection:
        run = connection.exec_driver_sql
        run("INSERT INTO watched (subreddit) VALUES ('town')")
        run(f"INSERT INTO model_versions VALUES ('v', {then}, true, true, NULL)")
        for name, (subreddit, body, retrieved_at) in posts.items():
            run(
                "INSERT INTO posts (name, parent, link, thread_id, subreddit, created_at, body,"
                f" is_notice, edited_at, retrieved_at) VALUES ('t1_{name}', 't1_{name}up', "
                f"'t1_{name}up', 's', '{subreddit}', {then}, {body}, false, 0, {retrieved_at})"
            )
        for name in ("recent", "demo"):
            run(f"INSERT INTO lookups VALUES ('t1_{name}', false, {then})")
            run(f"INSERT INTO lookups VALUES ('t1_{name}up', true, {then})")
    with Store(db):
        booked = select(db, "SELECT name FROM lookups WHERE site = 'reddit.com' ORDER BY name")
    assert [row["name"] for row in booked] == ["t1_live", "t1_recent", "t1_recentup"]
