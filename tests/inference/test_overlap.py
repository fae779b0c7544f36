import pytest

from rejoinder_inference.steps.overlap import Wording, novelty

PARENT = "The new timetable cuts the last ferry, so night workers cannot get home to the island."


def novelty_of(reply, parent=PARENT):
    return novelty(Wording.of(reply), Wording.of(parent))


@pytest.mark.parametrize(
    "copy",
    [
        PARENT,
        PARENT.upper().replace(",", ""),
        "night workers cannot get home to the island",
        " ".join(reversed(PARENT.split())),
        "",
    ],
    ids=["whole", "respelled", "a part", "reordered", "only a quote"],
)
def test_a_copy_of_the_parent_has_no_novelty(copy):
    assert novelty_of(copy) == 0


def test_a_word_added_to_a_copy_earns_little():
    assert novelty_of(f"{PARENT} Exactly.") < 0.15
    assert novelty_of(f"{PARENT} {PARENT}") < 0.15


@pytest.mark.parametrize(
    "reply",
    ["The last ferry was nearly empty, so a taxi fund is cheaper.", "The island?", "🙂", "Yes"],
)
def test_a_reply_in_its_own_words_keeps_all_its_novelty(reply):
    assert novelty_of(reply) == 1
