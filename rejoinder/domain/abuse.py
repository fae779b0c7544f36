"""The kinds of abuse that a comment can be flagged for."""

from typing import Literal, get_args

# In rising order of gravity. A comment that is of several kinds is named by the gravest.
AbuseKind = Literal["attack", "hate", "threat"]
ABUSE_KINDS: tuple[AbuseKind, ...] = get_args(AbuseKind)

# The tags that an abusive comment never has, however sweet its wording.
WARM_TAGS = frozenset({"Positive", "Convergence"})

ABUSE_LABELS: dict[AbuseKind, str] = {
    "attack": "Personal attack",
    "hate": "Hate",
    "threat": "Threat",
}
