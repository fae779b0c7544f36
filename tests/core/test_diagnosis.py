from datetime import timedelta
from types import SimpleNamespace

from rejoinder.analysis.diagnosis import Condition, conditions, faults, in_words
from rejoinder.store.health import Heartbeat, SubredditStatus
from tests.invented import START

WORKER = Heartbeat("worker", START, 1.0, None)


def subreddit(name, comment, poll, attempt, problem=None):
    """Each time is in minutes ago."""
    comment, poll, attempt = (
        None if m is None else START - timedelta(minutes=m) for m in (comment, poll, attempt)
    )
    return SubredditStatus(name, 1, comment, poll, problem, attempt)


def test_a_quiet_subreddit_is_no_fault_and_one_that_was_dropped_stops_being_one():
    fine = [
        subreddit("active", 1, 0, 0),
        subreddit("quiet", 600, 0, 0),
        subreddit("dropped", 5, 5, None),
        subreddit("archive", 600, None, None),
    ]
    broken = [subreddit("stale", 1, 6, 0), subreddit("failing", 1, 1, 0, "It is private.")]
    status = SimpleNamespace(subreddits=fine + broken, workers=[WORKER])
    assert conditions(status, START) == {
        s.subreddit: Condition[s.subreddit.upper()] for s in fine + broken
    }
    assert faults(status, START) == ["Nothing is being collected from stale, failing."]
    assert faults(SimpleNamespace(subreddits=fine, workers=[WORKER]), START) == []


def test_a_stopped_collector_is_named_within_a_minute_and_its_site_is_not_blamed():
    town = subreddit("town", 1, 1, 1, "Reddit refused the keys.")
    (condition,) = conditions(SimpleNamespace(subreddits=[town]), START).values()
    assert in_words(town, condition) == (
        "Stopped: no collector is running for it. Its last error: Reddit refused the keys."
    )


def test_a_stopped_collector_is_a_fault_for_good_and_an_archive_never_is():
    stopped = SimpleNamespace(subreddits=[subreddit("town", 9000, 9000, 9000)], workers=[])
    collecting, tagging = faults(stopped, START)
    assert collecting == "Nothing is being collected from town."
    assert tagging.startswith("Nothing is tagging")
    archive = SimpleNamespace(subreddits=[subreddit("town", 9000, None, None)], workers=[])
    assert faults(archive, START) == []


def test_a_worker_in_an_outage_or_far_behind_is_a_fault():
    def faults_with(latency, problem):
        worker = Heartbeat("worker", START, latency, problem)
        return faults(SimpleNamespace(subreddits=[], workers=[worker]), START)

    assert faults_with(299.0, None) == []
    assert faults_with(301.0, None) == ["Tagging is more than five minutes behind."]
    assert faults_with(None, "Triton is down.") == ["A worker is waiting out an outage."]
