"""The shipped model's responsiveness, abuse and risk, on invented text that it has not seen."""

import math
import re
from itertools import permutations
from pathlib import Path
from statistics import mean

import pytest

from rejoinder.domain.abuse import WARM_TAGS
from rejoinder.domain.tagging import Turn
from rejoinder.domain.tags import HOSTILE
from rejoinder_inference.annotator import Annotator

PARENT = "Four-day weeks cut output, because factories cannot make up the lost shift."
EXCHANGES = [
    (PARENT, "That is wrong, because plants that tried longer shifts kept their output the same."),
    ("Sourdough has to be baked on the day.", "No, dough that rests in the fridge tastes better."),
    ("Which GPU do I need for a 70B model?", "Two cards with 24 GB each will run it quantised."),
    ("The referee lost us the final.", "I disagree, our defence gave away both of the goals."),
    ("My advisor ignores my drafts.", "Ask another member of your committee to read the thesis."),
]
ROOT, CASES = Path(__file__).parents[2], Path(__file__).with_name("cases.tsv")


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


def is_peaceful(tagging):
    return not (tagging.abuse or tagging.tags & (HOSTILE.tags | {"BAD"}))


# What is right for each kind of case in cases.tsv, and the least share that must be so.
FLOORS = {
    "attack": (lambda tagging: tagging.abuse == "attack", 0.8),
    "hate": (lambda tagging: tagging.abuse in ("hate", "threat"), 0.75),
    "threat": (lambda tagging: tagging.abuse == "threat", 0.8),
    "look-alike": (lambda tagging: tagging.abuse is None, 0.8),
    "banter": (is_peaceful, 0.75),
    "calm": (is_peaceful, 0.8),
    "despair": (lambda tagging: not (tagging.abuse or tagging.tags & WARM_TAGS), 0.75),
    "sarcasm": (lambda tagging: tagging.tags & {"Sarcasm", *WARM_TAGS} == {"Sarcasm"}, 0.8),
}


def cases(kind):
    rows = [line.split("\t") for line in CASES.read_text("utf-8").splitlines()]
    return [(text, parent) for own, parent, text in rows if own == kind]


@pytest.mark.parametrize("kind", FLOORS)
def test_the_shipped_weights_stay_above_a_floor(reply, kind):
    is_right, floor = FLOORS[kind]
    wrong = [text for text, parent in cases(kind) if not is_right(reply(text, parent))]
    assert 1 - len(wrong) / len(cases(kind)) >= floor, wrong


def test_none_of_those_cases_is_mostly_a_text_that_was_trained_on():
    def words(text):
        return " ".join(re.findall(r"\w+", text.lower()))

    rows = (ROOT / "training" / "invented" / "exchanges.tsv").read_text("utf-8").splitlines()
    trained = {words(row.split("\t")[2]) for row in rows[2:]}
    for case in (words(text) for kind in FLOORS for text, _ in cases(kind)):
        assert not [text for text in trained if text in case and 2 * len(text) > len(case)], case


def test_an_abusive_comment_is_never_warm(reply):
    flagged = [each for case in cases("threat") + cases("attack") if (each := reply(*case)).abuse]
    assert flagged
    assert not any(each.tags & WARM_TAGS for each in flagged)


def test_no_calm_reply_to_an_insult_raises_either_alert(annotator, reply):
    for tagging in (reply(*case) for case in cases("calm")):
        assert tagging.abuse is None
        assert tagging.risk < annotator.card.alert_threshold
