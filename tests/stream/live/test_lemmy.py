import pytest

import rejoinder
from tests.invented import select
from tests.services.lemmy import StandInLemmy, StandInLemmy1
from tests.stream.live.following import status, tagged


@pytest.fixture(params=[StandInLemmy, StandInLemmy1])
def forum(request, clock):
    with request.param(clock) as stand_in:
        for community in ("town", "cooking", "bikes@far.example"):
            stand_in.say(f"In {community}.", stand_in.open(community=community), ago=60)
        yield stand_in


@pytest.mark.parametrize(
    ("page", "communities"),
    [
        ("/c/town", {"town"}),
        ("/c/bikes@far.example", {"bikes@far.example"}),
        ("/", {"town", "cooking"}),
        ("/?listingType=All", {"town", "cooking", "bikes@far.example"}),
    ],
)
def test_a_community_or_an_instance_is_followed(forum, start, page, communities):
    start(addresses=[forum.url + page])(10)
    assert {body: row["subreddit"] for body, row in tagged().items()} == {
        f"In {name}.": f"{name}@{forum.host}" for name in communities
    }
    assert all(each.polled_at for each in status().subreddits)


def test_bots_are_notices_and_an_erased_account_leaves_nothing(forum, start):
    forum.say("Here is a summary.", forum.said[1], author="helper")
    forum.say("*Permanently Deleted*", forum.said[1])
    start()(10)
    rows = select("live.db", "SELECT body, is_notice FROM posts WHERE parent IS NOT NULL")
    assert {row["body"]: row["is_notice"] for row in rows} == {
        "In town.": False,
        "Here is a summary.": True,
        None: False,
    }


def test_namesakes_on_two_instances_are_two_people(forum, start, run):
    for author in ("ann", "ann@far.example"):
        forum.say(f"By {author}.", forum.said[1], author=author)
    start()(10)
    run("purge", "--db", "live.db", "--author", "https://far.example/u/ann")
    assert set(tagged()) == {"In town.", "By ann."}


def test_an_unknown_community_and_a_private_instance_are_named(forum, start):
    (unknown,) = start(addresses=[f"{forum.url}/c/tonw"])(10).refusals
    assert unknown.startswith(f"{forum.url}/c/tonw is not a community that this instance knows")
    private = 400, {"error": "instance_is_private"}, {}
    forum.intercept = lambda request: "comment" in request.path and private
    assert start()(10).refusals == [f"{forum.address} is on a private instance."]


def test_a_path_that_is_no_list_of_ids_rejects_its_comment_alone(forum, start):
    bad = forum.say("Bad.", forum.said[2])
    forum.change(bad, parent=type(bad)("../admin", "", 0, 0))
    start()(10)
    assert (set(tagged()), status().rejected) == ({"In town."}, 1)


def test_a_listing_without_end_is_left_with_a_gap_for_the_whole_instance(forum, start, clock):
    run_for = start(addresses=[forum.url], forum_requests_per_minute=6000)
    run_for(3)
    view = forum._view(forum.say("Again.", forum.said[1], ago=1))
    page = {"comments": [view] * 50, "items": [view], "next_page": "more"}
    forum.intercept = lambda request: (200, page, {})
    forum.requests.clear()
    clock.sleep(5)
    run_for(0).step()
    assert sum(request.path.endswith("/list") for request in forum.requests) == 100
    with rejoinder.open("live.db") as reader:
        assert len(reader.gaps(f"cooking@{forum.host}")) == 1
