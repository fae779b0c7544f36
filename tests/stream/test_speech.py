import pytest

from rejoinder_stream.sources.speech import post_content
from tests.invented import PSEUDONYMS

FOOTER = "*I am a bot, and this action was performed automatically.*"
SIGNATURE = "This post was mass deleted and anonymized with [Redact](https://tool.example)"


def content(text, author="ann"):
    return post_content(text, author, PSEUDONYMS, "reddit.com")


@pytest.mark.parametrize(
    ("text", "is_removed"),
    [
        ("[deleted by user]", False),
        (r"\[removed\]", True),
        ("[ Removed by moderator ]", True),
        ("[ Removed by Reddit in response to a copyright notice. ]", True),
        ("[ Removed by Reddit on account of violating the [content policy](/help/rules). ]", True),
        ("[flagged]", True),
        ("[removed]\n\n[View Poll](https://x.example/1)", True),
        ("Comment removed by moderator", True),
        ("This comment was deleted.", False),
        ("*deleted by creator*", False),
        ("(post deleted by author)", False),
        (f"fern ladle brisk oboe\n\n *{SIGNATURE}*", False),
        ("fern ladle ` this message was mass deleted/edited with redact.dev `", False),
        ("Goodbye. -- mass edited with https://redact.dev/", False),
        ("This comment has been overwritten by an open source script, for privacy.", False),
        ("Deleted with Power Delete Suite.", False),
    ],
)
def test_what_was_taken_down_or_overwritten_has_no_text_or_author(text, is_removed):
    found = content(text)
    assert (found["body"], found["author"], found["is_removed"]) == (None, None, is_removed)


@pytest.mark.parametrize(
    "text",
    [
        "![gif](giphy|abc|downsized)",
        "![img](emote|t5_1|22) ![img](emote|t5_1|22)\n\n:1234:",
        "https://i.redd.it/abc",
        "&#x200B;\n\nhttps://v.redd.it/abc",
        ":face-blue-smiling::+1:",
        "https://x.example/a.b/cat.PNG?size=2",
        "[img]https://x.example/1[/img]",
        '<img width="80" alt="A cat" src="https://x.example/1" />',
    ],
)
def test_pictures_alone_are_no_words(text):
    assert content(text)["body"] == ""


@pytest.mark.parametrize(
    "text",
    [
        "![gif](giphy|abc) You fool.",
        "https://x.example/study",
        "Removed.",
        "This comment was deleted because you lied.",
        "[removed by the mods] because you lied [again]",
        "I deleted mine with Redact, and so should you.",
        f'Why does yours say "{SIGNATURE}"?',
        f"> {SIGNATURE}",
        f"*{SIGNATURE}*\n\nCoward.",
    ],
)
def test_words_about_such_things_are_kept(text):
    assert content(text)["body"] == text


@pytest.mark.parametrize(
    ("author", "text", "is_notice"),
    [
        ("u/automoderator", "Filtered.", True),
        ("coverage[bot]", "It fell.", True),
        ("town-ModTeam", "Locked.", True),
        ("tidebot", "High at noon.\n\n^(I'm) ^(a) ^(bot)", True),
        ("Tide_Bot_2", "High at noon. ^^beep ^^boop", True),
        ("", f"Filtered.\n\n{FOOTER}", True),
        ("ann", f"You fool.\n\n{FOOTER}", False),
        ("tidebot", f"> {FOOTER}\n\nYou fool.", False),
        ("AngryBot", "You fool.", False),
        ("AngryBot", "I am not a bot, you fool.", False),
        ("not_a_bot", f"You fool.\n\n{FOOTER}", False),
    ],
)
def test_neither_a_name_nor_a_footer_alone_switches_risk_off(author, text, is_notice):
    assert content(text, author)["is_notice"] == is_notice


def test_an_account_that_is_gone_is_nobody():
    assert {content("Hi", name)["author"] for name in ("u/[deleted]", "None", "")} == {None}


def test_a_writer_who_redacts_names_keeps_their_text():
    text = "My advisor lied.\n\nEdited to replace names with [redacted]"
    assert content(text)["body"] == text
