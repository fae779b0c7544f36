import pytest

from rejoinder.domain.stance import claim_of
from rejoinder.domain.text import NORMALISER_VERSION, normalise

# Trained weights depend on these. A change to any of them is a new NORMALISER_VERSION.
CASES = {
    1: [
        ("One.\nTwo.\n\n# Three", "One. Two. Three"),
        ("> you said\n>> this\n\nNo.", "« you said this » No."),
        ("> " + "word " * 30 + "\n\nNo.", "« " + "word " * 12 + "» No."),
        ("[a study](https://example.org/a) and www.example.org", "a study [link] and [link]"),
        ("![cat](https://example.org/c.png)", "[link]"),
        ("**Very** _odd_, /u/someone", "*Very* *odd*, user"),
        (">!a spoiler!< is no quote", "a spoiler is no quote"),
        ("- one\n- two\n\n    code <b>", "one two code <b>"),
        ("Fish&nbsp;&amp; chips \\*", "Fish & chips *"),
    ]
}


@pytest.mark.parametrize(("markdown", "text"), CASES[NORMALISER_VERSION])
def test_markdown_comes_to_one_form(markdown, text):
    assert normalise(markdown).text == text


def test_paragraphs_are_found_and_quotes_and_code_are_not_prose():
    utterance = normalise("One.\nTwo.\n\n> said\n\n- a\n- b\n\n```\nx = 1\n```")
    starts = [(utterance.text[start], is_verbatim) for start, is_verbatim in utterance.paragraphs]
    assert starts == [("O", False), ("«", True), ("a", False), ("b", False), ("x", True)]


@pytest.mark.parametrize(
    "title",
    [
        "CMV: Tea is best",
        "cmv:Tea is best",
        "[CMV] Tea is best",
        "Tea is best, CMV!",
        "Tea is best",
    ],
)
def test_the_claim_is_the_title_without_its_marker(title):
    assert claim_of(title) == "Tea is best"


def test_quoted_words_and_links_are_not_the_writers():
    utterance = normalise("> see https://example.org\n\nNo.\n\n> and this\n\nStill no.")
    assert (utterance.words, utterance.quotes, utterance.links) == (3, 2, 0)


def test_deep_lists_and_quotes_lose_no_words():
    assert normalise("- " * 49 + "deep\n\nafter").text == "deep after"
    assert normalise(">" * 99 + " deep\n\nafter").text == "« deep » after"
