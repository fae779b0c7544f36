from functools import reduce
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rejoinder.domain.post import REDDIT, Site, merge, parse_name
from tests.invented import START, comment, submission

revisions = {"edited_at": st.integers(0, 2), "retrieved_at": st.integers(0, 2)}
bodies, authors = st.sampled_from(["one", "two", ""]), st.sampled_from(["u_a", None])
comments = st.builds(comment, st.just("a"), body=bodies, author=authors, **revisions) | st.builds(
    comment, st.just("a"), body=st.none(), author=st.none(), **revisions
)
submissions = st.builds(submission, body=bodies, author=authors, **revisions) | st.builds(
    submission, title=st.sampled_from([submission().title, None]), body=st.none(), author=st.none()
)


@given(st.lists(comments, min_size=2) | st.lists(submissions, min_size=2), st.randoms())
def test_copies_merge_to_the_same_post_in_any_order(copies, rng):
    assert reduce(merge, rng.sample(copies, len(copies))) == reduce(merge, copies)


def test_an_empty_copy_does_not_erase_a_comment():
    assert merge(comment("a"), comment("a", body="", retrieved_at=9)) == comment("a")


def test_a_deleted_title_stays_deleted():
    deleted = submission(title=None, body=None, author=None)
    assert merge(deleted, submission(retrieved_at=9)).text == ""


def removed(at):
    return comment("a", body=None, author=None, is_removed=True, retrieved_at=at)


def deleted(at):
    return comment("a", body=None, author=None, retrieved_at=at)


def shown(at):
    return comment("a", retrieved_at=at)


@pytest.mark.parametrize(
    ("copies", "has_text"),
    [
        ([shown(1), removed(2), shown(3)], True),
        ([shown(1), removed(2), shown(3), removed(4)], False),
        ([removed(2), shown(2)], False),
        ([removed(0), shown(1)], False),
        ([removed(1), deleted(2), shown(3)], False),
        ([deleted(1), removed(2), shown(3)], False),
    ],
)
def test_a_newer_copy_undoes_a_removal_but_never_a_deletion(copies, has_text):
    merged = {reduce(merge, order) for order in permutations(copies)}
    assert {post.body is not None for post in merged} == {has_text}
    assert not has_text or merged == {copies[-1]}


def test_a_removed_posts_author_is_forgotten_once_it_is_deleted_too():
    assert merge(shown(1), removed(2)).former_author == shown(1).author
    for order in permutations([shown(1), removed(2), deleted(3)]):
        assert reduce(merge, order).former_author is None


ids = st.text("a1:@%3A_t", min_size=1, max_size=5)


@given(ids, ids, st.sampled_from(["bikes", "127.0.0.1:8080"]), st.booleans())
def test_a_name_leads_back_to_the_ids_that_its_site_gave(own, thread, host, by_thread):
    site = Site(host, by_thread)
    post = site.comment(own, None, thread, None, START)
    assert parse_name(post.name) == (host, True, own, thread if by_thread else None)
    assert parse_name(post.parent) == (host, False, thread, None)
    assert (post.source_id, post.subreddit) == (own, host)


def test_reddits_ids_stay_as_they_are_and_give_the_link():
    post = Site(REDDIT).comment("b", "a", "s", "Town", START)
    assert (post.name, post.parent, post.thread_id, post.subreddit) == ("t1_b", "t1_a", "s", "Town")
    assert post.url == "https://www.reddit.com/r/Town/comments/s/_/b/?context=3"


def test_a_link_that_is_no_web_address_is_dropped():
    assert comment("a", site="bikes", url="javascript:alert(1)").url is None
