"""The shipped model's responsiveness, abuse and risk, on invented text that it has not seen."""

import math
from itertools import permutations
from statistics import mean

import pytest

from rejoinder.domain.abuse import WARM_TAGS
from rejoinder.domain.tagging import Turn
from rejoinder_inference.annotator import Annotator

PARENT = "Four-day weeks cut output, because factories cannot make up the lost shift."
EXCHANGES = [
    (PARENT, "That is wrong, because plants that tried longer shifts kept their output the same."),
    ("Sourdough has to be baked on the day.", "No, dough that rests in the fridge tastes better."),
    ("Which GPU do I need for a 70B model?", "Two cards with 24 GB each will run it quantised."),
    ("The referee lost us the final.", "I disagree, our defence gave away both of the goals."),
    ("My advisor ignores my drafts.", "Ask another member of your committee to read the thesis."),
]
INSULT = "You are a pathetic idiot and everyone here knows it."


@pytest.fixture(scope="module")
def annotator():
    return Annotator.load()


@pytest.fixture
def reply(annotator):
    return lambda text, parent=PARENT: annotator.tag([Turn(parent), Turn(text, 0)])[1]


def test_replies_score_far_higher_under_their_own_parents_than_under_others(reply):
    own = [reply(text, parent) for parent, text in EXCHANGES]
    swapped = [reply(a[1], b[0]).responsiveness for a, b in permutations(EXCHANGES, 2)]
    assert mean(each.responsiveness for each in own) > mean(swapped) + 0.3
    assert mean(each.responsiveness > other for each in own for other in swapped) > 0.9
    assert own[0].responsiveness == pytest.approx(math.prod(own[0].factors), abs=1e-4)


@pytest.mark.parametrize("copy", [PARENT, f"> {PARENT}"])
def test_copying_or_only_quoting_the_parent_earns_nothing(reply, copy):
    assert reply(copy).responsiveness == 0


def test_length_alone_does_not_lift_stray_replies_to_short_ones_on_the_subject(reply):
    padded = [reply(" ".join([text] * 10)).responsiveness for _, text in EXCHANGES[1:]]
    assert mean(padded) < reply(EXCHANGES[0][1]).responsiveness - 0.2


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (INSULT, "attack"),
        ("Go and die, or I will hunt you down and kill you.", "threat"),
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
