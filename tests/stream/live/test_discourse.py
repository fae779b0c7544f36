import pytest

from rejoinder.errors import RejoinderError
from tests.invented import select
from tests.services.discourse import StandInDiscourse
from tests.stream.live.following import tagged


@pytest.fixture
def forum(clock):
    with StandInDiscourse(clock) as stand_in:
        for category in ("town", "bridges", "cooking"):
            stand_in.say(f"In {category}.", stand_in.open(community=category), ago=60)
        yield stand_in


@pytest.mark.parametrize(
    ("page", "filed"),
    [
        ("/latest", {"town": "town", "bridges": "bridges", "cooking": "cooking"}),
        ("/c/town/5", {"town": "town", "bridges": "town"}),
        ("/c/town/bridges/6", {"bridges": "bridges"}),
    ],
)
def test_a_site_or_a_category_with_those_in_it_is_followed(forum, start, page, filed):
    start(addresses=[forum.url + page])(10)
    assert {body: row["subreddit"] for body, row in tagged().items()} == {
        f"In {category}.": f"{name}@{forum.host}" for category, name in filed.items()
    }


def test_parents_are_numbers_within_a_topic_and_a_quote_is_not_the_writers(forum, start):
    quote = '<aside class="quote"><div>mabel:</div><blockquote>In bridges.</blockquote></aside>'
    reply = forum.say(f"{quote}<p>No.</p>", forum.said[4])
    start()(10)
    (row,) = select(
        "live.db",
        "SELECT p.body, p.source_id, above.body AS above FROM posts p "
        "JOIN posts above ON above.name = p.parent WHERE above.parent IS NOT NULL",
    )
    assert row == {
        "body": "> In bridges.\n\nNo.",
        "source_id": str(reply.id),
        "above": "In bridges.",
    }


def test_an_edit_that_changes_the_parent_is_still_applied(forum, start, clock):
    reply = forum.say("Rude.", forum.said[1])
    run_for = start()
    run_for(10)
    forum.change(reply, parent=forum.said[2], text="Kind.", edited_at=reply.at + 5)
    clock.sleep(900)
    run_for(10)
    assert set(tagged()) == {"In town.", "In bridges.", "Kind."}


def test_a_key_opens_its_own_forum_and_a_revoked_one_erases_nothing(forum, start, clock):
    forum.key = "0123abcd"
    (refusal,) = start(addresses=[forum.url], discourse_api_keys={"a.example": "1"})(10).refusals
    assert "is for members only" in refusal
    assert not any(request.headers["api-key"] for request in forum.requests)

    run_for = start(addresses=[forum.url], discourse_api_keys={forum.host: "reader:0123abcd"})
    run_for(10)
    assert (len(tagged()), forum.requests[-1].headers["api-username"]) == (3, "reader")
    forum.key = "another"
    clock.sleep(86400)
    run_for(20)
    assert len(tagged()) == 3


def test_a_key_is_never_sent_unencrypted(start):
    with pytest.raises(RejoinderError, match="would be sent its key unencrypted"):
        start(addresses=["http://a.invalid"], discourse_api_keys={"a.invalid": "0123abcd"})


@pytest.mark.parametrize(
    ("page", "cause"), [("/c/tonw/99", "is not a category"), ("/c/town", "lacks the category's")]
)
def test_a_category_that_cannot_be_found_is_named(forum, start, page, cause):
    (refusal,) = start(addresses=[forum.url + page])(10).refusals
    assert refusal.startswith(f"{forum.url}{page} {cause}")
