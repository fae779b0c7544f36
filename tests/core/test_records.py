from functools import reduce

from hypothesis import given
from hypothesis import strategies as st

from rejoinder.domain.post import merge
from tests.invented import comment, submission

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
