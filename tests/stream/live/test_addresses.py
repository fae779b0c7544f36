"""Addresses are only parsed here. No request is made."""

import pytest

from rejoinder.errors import RejoinderError
from rejoinder_stream.sources.live.addresses import parse_addresses


@pytest.mark.parametrize(
    ("typed", "meant", "subreddit"),
    [
        ("Town", "r/town", "town"),
        ("/r/Town/", "r/town", "town"),
        ("r/reddit.com", "r/reddit.com", "reddit.com"),
        ("https://old.reddit.com/r/Town/top/?t=week", "r/town", "town"),
        ("reddit.com/r/town/comments/", "r/town", "town"),
        ("https://news.ycombinator.com/newest", "https://news.ycombinator.com", None),
        (
            "HTTPS://L.Example:443/c/Music?sort=New#a",
            "https://l.example/c/music",
            "music@l.example",
        ),
        ("l.example/c/music@l.example/", "https://l.example/c/music", "music@l.example"),
        ("!music@l.example", "https://l.example/c/music", "music@l.example"),
        ("l.example/c/a%40b.example", "https://l.example/c/a@b.example", "a@b.example@l.example"),
        ("l.example/c/196", "https://l.example/c/196", "196@l.example"),
        ("l.example/?dataType=Post&listingType=All", "https://l.example/?listingType=All", None),
        ("http://l.example:8536/", "http://l.example:8536", "l.example:8536"),
        ("https://d.example/latest", "https://d.example", "d.example"),
        ("d.example/c/help/mail/12/l/top", "https://d.example/c/mail/12", "mail@d.example"),
        ("d.example/forum/c/help/3", "https://d.example/forum/c/help/3", "help@d.example/forum"),
        ("www.d.example/c/help/3", "https://www.d.example/c/help/3", "help@d.example"),
        ("-", "standard input", "stdin"),
    ],
)
def test_an_address_is_taken_as_a_browser_shows_it(typed, meant, subreddit):
    (address,) = parse_addresses([typed])
    assert (str(address), address.subreddit) == (meant, subreddit or address.site)


@pytest.mark.parametrize(
    ("typed", "site"), [("Reddit", "reddit.com"), ("https://www.b.example/", "b.example")]
)
def test_standard_inputs_site_is_named_as_a_files_is(typed, site):
    assert parse_addresses(["-"], typed)[0].site == site


def test_names_and_addresses_mix_in_one_setting():
    found = parse_addresses(["town+city, https://l.example/c/music,r/Town", "d.example"])
    assert list(map(str, found)) == [
        "r/town",
        "r/city",
        "https://l.example/c/music",
        "https://d.example",
    ]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("https://l.example/post/12", "is a single thread"),
        ("https://d.example/t/a-bridge/12/3", "is a single thread"),
        ("https://news.ycombinator.com/item?id=1", "is a single thread"),
        ("https://www.reddit.com/r/town/comments/abc/a_bridge/", "is a single thread"),
        ("https://www.reddit.com/user/mabel", "is not a subreddit"),
        ("ftp://l.example", "is not a web address"),
        ("https://l.example:port/", "is not a web address"),
        ("https://", "is not a web address"),
        ("https://mabel:hunter2@l.example", "^The address of l.example holds a user's name"),
    ],
)
def test_what_cannot_be_followed_is_refused_with_its_cause(typed, cause):
    with pytest.raises(RejoinderError, match=cause):
        parse_addresses([typed])
