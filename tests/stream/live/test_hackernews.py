import pytest

from rejoinder_stream.sources.live import hackernews
from tests.services.hackernews import StandInHackerNews
from tests.stream.live.following import status, tagged


@pytest.fixture
def forum(clock):
    with StandInHackerNews(clock) as stand_in:
        stand_in.say("> It is cheap.\n\nIt isn't.", stand_in.open(), ago=300)
        yield stand_in


def test_a_delayed_comment_is_taken_when_its_text_shows(forum, start):
    delayed = forum.say("[delayed]", forum.said[2])
    run_for = start()
    run_for(10)
    assert set(tagged()) == {"> It is cheap.\n\nIt isn't."}
    forum.change(delayed, text="Now.")
    run_for(30)
    assert tagged()["Now."]["depth"] == 1


def test_an_item_that_stays_null_is_given_up(forum, start, clock):
    forum.say("", forum.said[1], is_listed=False)
    forum.say("After.", forum.said[1])
    run_for = start()
    for _ in range(9):
        run_for(5)
        clock.sleep(7200)
    assert sum(request.path == "/v0/item/3.json" for request in forum.requests) == 7
    assert "After." in tagged()


def test_a_newest_id_that_does_not_exist_moves_nothing(forum, start):
    run_for = start()
    run_for(3)
    forum.failures = [(200, 10**12, {})]
    forum.say("Next.", forum.said[1])
    run_for(20)
    assert ("Next." in tagged(), status().gaps) == (True, [])


def test_a_long_absence_is_a_recorded_gap(forum, start, monkeypatch):
    monkeypatch.setattr(hackernews, "MOST_BEHIND", 5)
    start()(3)
    for n in range(20):
        forum.say(f"Comment {n}.", forum.said[1], ago=100 - n)
    start()(10)
    (gap,) = status().gaps
    assert (len(tagged()), gap.started_at.timestamp()) == (6, forum.said[2].at)
    assert gap.ended_at.timestamp() >= forum.said[17].at


def test_parents_that_go_in_a_circle_are_rejected(forum, start):
    one = forum.say("One.", forum.said[2])
    forum.change(one, parent=forum.say("Other.", one))
    start()(10)
    assert (len(tagged()), status().rejected) == (1, 2)
