import pytest

from rejoinder.domain.text import normalise
from rejoinder_stream.sources.fields import UnreadableError
from rejoinder_stream.sources.html import html_to_markdown


@pytest.mark.parametrize(
    "html",
    [
        "&gt; Parking should be <i>free</i><p>No, it can&#x27;t be.",
        "<blockquote><p>Parking should be <em>free</em></p></blockquote><p>No, it can't be.</p>",
        '<aside class="quote" data-post="2"><div class="title"><img class="avatar" src="a.png"> '
        "mabel:</div><blockquote><p>Parking should be <em>free</em></p></blockquote></aside>"
        "<p>No, it can't be.</p><script>count()</script>",
    ],
)
def test_a_quote_stays_a_quote_and_names_nobody(html):
    assert html_to_markdown(html) == "> Parking should be *free*\n\nNo, it can't be."


def test_previews_captions_and_emoji_are_not_the_writers_words():
    html = (
        '<aside class="onebox" data-onebox-src="https://news.example/a"><h3>Bridge opens</h3>'
        '</aside><a class="lightbox" href="/p.png"><img src="/s.png" alt="plan">'
        '<div class="meta">plan.png 20 KB</div></a>'
        '<p>Nice <img class="emoji" alt=":smile:" src="/e.png"></p>'
    )
    assert normalise(html_to_markdown(html)).prose.split() == ["Nice", ":smile:"]


def test_a_typed_address_is_given_whole():
    html = 'See <a href="https:&#x2F;&#x2F;a.example&#x2F;long">https:&#x2F;&#x2F;a.exa...</a>'
    assert html_to_markdown(html) == "See https://a.example/long"


def test_a_long_post_is_read_whole_and_a_bottomless_one_is_refused():
    assert html_to_markdown("word<p>" * 1500).split() == ["word"] * 1500
    with pytest.raises(UnreadableError, match="nested too deeply"):
        html_to_markdown("<blockquote>" * 2000 + "word")
    with pytest.raises(UnreadableError, match="over 100,000 characters"):
        html_to_markdown("<blockquote>" * 100 + "a<br>" * 1000)
