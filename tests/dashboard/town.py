"""An invented community, for the `AsWritten` tagger."""

from tests.invented import comment, submission

MARKUP = "<b>bold</b> **bold** :red[x]"
DAY = 24 * 60


def town(name="town"):
    """Two days of 25 threads: answers on the first, sarcasm on the second."""
    posts, own = [], "" if name == "town" else name
    for n in range(25):
        t = {"thread": f"{own}t{n}", "subreddit": name}
        posts += [
            submission(title=f"Proposal {n}", **t),
            comment(f"{own}q{n}", body=f"0.9 CriticalQuestion why{n}x", **t),
            comment(f"{own}a{n}", f"{own}q{n}", body="0.7 Answer", minute=2, **t),
            comment(f"{own}s{n}", body="0.3 Sarcasm", minute=DAY, **t),
        ]
    return posts
