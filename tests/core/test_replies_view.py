from dataclasses import replace

from tests.invented import comment, feed, select, submission


def test_the_reply_graph_keeps_comments_that_have_no_tags(db):
    removed = comment("removed", "top")
    posts = [
        submission(),
        comment("top"),
        removed,
        comment("deleted", "top", body=None, author=None),
    ]
    posts += [comment("foreign", "deleted", body="Auf Deutsch."), comment("orphan", "missing")]
    feed(db, [*posts, comment("empty", body="")], [replace(removed, body=None, is_removed=True)])
    rows = select(db, "SELECT comment_id, parent_id, addressee, state, direct_replies FROM replies")
    assert {tuple(row.values()) for row in rows} == {
        ("top", None, "u_op", "tagged", 2),
        ("removed", "top", "u_top", "removed", 0),
        ("deleted", "top", "u_top", "deleted", 1),
        ("foreign", "deleted", None, "other_language", 0),
        ("orphan", "missing", None, "tagged", 0),
        ("empty", None, "u_op", "empty", 0),
    }
