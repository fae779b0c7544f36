"""The 31 discourse tags of Zakharov et al. (2021), and the signals that trends build from them.

A tag's position is its column in the model's output and its bit in the store: never reorder.
"""

from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache


class Category(StrEnum):
    PROMOTING = "promoting_discussion"
    LOW_RESPONSIVENESS = "low_responsiveness"
    TONE = "tone_and_style"
    STRATEGY = "disagreement_strategies"


@dataclass(frozen=True, slots=True)
class Tag:
    name: str
    category: Category
    label: str
    definition: str


_TABLE = {
    Category.PROMOTING: (
        ("CounterArgument", "Argues back", "Opposes a central point and says why."),
        ("Clarification", "Clarifies", "Sets straight an earlier remark that was misread."),
        ("Personal", "Speaks from experience", "Draws on the writer's own life."),
        ("RequestClarification", "Asks to understand", "Asks in good faith to be told more."),
        ("Moderation", "Steers the discussion", "Points to the topic, the rules or a way on."),
        ("AttackValidity", "Questions the evidence", "Wants proof, or doubts the proof given."),
        ("Extension", "Builds on it", "Takes the parent's thought further, on its side."),
        ("Answer", "Answers a question", "Supplies what was asked for, with no dispute."),
        ("ViableTransformation", "Opens a new topic", "Moves to a related, fruitful subject."),
    ),
    Category.LOW_RESPONSIVENESS: (
        ("Convergence", "Comes closer", "Agrees or gives ground."),
        ("NegTransformation", "Derails", "Chases a detail in place of the point."),
        ("BAD", "Squabbles", "Bickers, with the subject left behind."),
        ("Repetition", "Repeats itself", "Makes an earlier point over again."),
        ("AgreeToDisagree", "Agrees to disagree", "Leaves the dispute open, with respect."),
        ("NoReasonDisagreement", "Rejects without a reason", "Disagrees and stops there."),
    ),
    Category.TONE: (
        ("Complaint", "Accuses", "Faults the other person or how they argue."),
        ("Aggressive", "Aggressive", "Uses harsh, angry or coarse words."),
        ("Sarcasm", "Sarcastic", "Sneers, talks down or means the opposite."),
        ("Ridicule", "Mocks", "Makes the other's view look laughable."),
        ("Positive", "Friendly", "Offers thanks, praise, an apology or a kind joke."),
        ("WQualifiers", "Hedges", "Plays down the writer's own authority."),
    ),
    Category.STRATEGY: (
        ("AgreeBut", "Partly agrees", "Grants one point and contests another."),
        ("Sources", "Cites a source", "Backs a claim with a link or a named reference."),
        ("Softening", "Disagrees gently", "Cushions an objection with politeness."),
        ("DoubleVoicing", "Weighs other views", "Speaks for another side or forestalls it."),
        ("CriticalQuestion", "Challenges with a question", "Objects by asking."),
        ("DirectNo", "Says no", "Contradicts the parent in so many words."),
        ("Nitpicking", "Picks it apart", "Rebuts the parent line by line."),
        ("Irrelevance", "Calls it irrelevant", "Dismisses the parent as off the point."),
        ("RephraseAttack", "Recasts it", "Rewords the parent to its disadvantage."),
        ("Alternative", "Offers an alternative", "Suggests a different course or account."),
    ),
}

TAGS = {
    name: Tag(name, category, label, definition)
    for category, rows in _TABLE.items()
    for name, label, definition in rows
}
TAG_NAMES = tuple(TAGS)


def labels(names: frozenset[str]) -> list[str]:
    return [TAGS[name].label.lower() for name in TAG_NAMES if name in names]


@lru_cache(maxsize=4096)
def to_bits(names: frozenset[str]) -> int:
    return sum(1 << bit for bit, name in enumerate(TAG_NAMES) if name in names)


@lru_cache(maxsize=4096)
def from_bits(bits: int) -> frozenset[str]:
    return frozenset(name for bit, name in enumerate(TAG_NAMES) if bits >> bit & 1)


@dataclass(frozen=True, slots=True)
class Signal:
    """Tags that point the same way. The paper's categories mix opposites, so trends use these."""

    name: str
    label: str
    tags: frozenset[str]


HOSTILE = Signal(
    "hostile", "Hostile tone", frozenset({"Aggressive", "Complaint", "Ridicule", "Sarcasm"})
)
# Sarcasm is mostly aimed at a third party, and mostly in fun.
AT_THE_PARENT = HOSTILE.tags - {"Sarcasm"}
# What other corpora mean by a reply that agrees or disagrees.
AGREEING = frozenset({"Convergence", "Extension"})
DISAGREEING = frozenset({"CounterArgument", "DirectNo", "NoReasonDisagreement"})

SIGNALS = (
    HOSTILE,
    Signal("warmth", "Warmth", frozenset({"Positive"})),
    Signal("convergence", "Convergence", frozenset({"Convergence"})),
    Signal("squabbling", "Squabbling or derailing", frozenset({"BAD", "NegTransformation"})),
)
