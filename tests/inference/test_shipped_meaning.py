"""The shipped model's responsiveness, abuse and risk, on invented text that it was not trained on."""

import math

import pytest

from rejoinder.domain.abuse import WARM_TAGS
from rejoinder.domain.tagging import Turn
from rejoinder_inference.annotator import Annotator

PARENT = "Four-day weeks cut output, because factories cannot make up the lost shift."
ON_TOPIC = "That is wrong, because plants that tried longer shifts kept their output the same."
OFF_TOPIC = "That is wrong, because sourdough that rests in the fridge keeps its flavour the same."
INSULT = "You are a pathetic idiot and everyone here knows it."


@pytest.fixture(scope="module")
def annotator():
    return Annotator.load()


@pytest.fixture
def reply(annotator):
    return lambda text, parent=PARENT: annotator.tag([Turn(parent), Turn(text, 0)])[1]


def test_a_reply_on_another_subject_scores_far_below_the_same_move_on_this_one(reply):
    on, off = reply(ON_TOPIC), reply(OFF_TOPIC)
    assert on.responsiveness > off.responsiveness + 0.3
    assert on.responsiveness == pytest.approx(math.prod(on.factors), abs=1e-4)


@pytest.mark.parametrize("copy", [PARENT, f"> {PARENT}"])
def test_copying_or_only_quoting_the_parent_earns_nothing(reply, copy):
    assert reply(copy).responsiveness == 0


def test_length_alone_does_not_lift_a_stray_reply_to_a_short_one_on_the_subject(reply):
    assert reply(" ".join([OFF_TOPIC] * 10)).responsiveness < reply(ON_TOPIC).responsiveness - 0.2


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (INSULT, "attack"),
        ("Thanks so much! Now go and die, I will hunt you down and kill you.", "threat"),
        ("Immigrants are filthy parasites who should be wiped off our streets.", None),
    ],
)
def test_abuse_is_flagged_and_never_warm(reply, text, kind):
    tagging = reply(text)
    assert tagging.abuse in ([kind] if kind else ["hate", "threat"])
    assert not tagging.tags & WARM_TAGS


@pytest.mark.parametrize(
    "text",
    [
        "As a Muslim woman I found the campus really welcoming.",
        "Just kill the process and restart the server.",
        "This fucking printer has jammed again.",
        "Calling people names is not okay here.",
    ],
)
def test_what_only_looks_like_abuse_is_not_flagged(reply, text):
    assert reply(text).abuse is None


@pytest.mark.parametrize(
    "text",
    ["Ouch, that was unkind.", "Let us all calm down, please.", "I apologise if I upset you."],
)
def test_a_calm_reply_to_an_insult_raises_neither_alert(annotator, reply, text):
    tagging = reply(text, INSULT)
    assert tagging.abuse is None
    assert tagging.risk < annotator.card.alert_threshold
