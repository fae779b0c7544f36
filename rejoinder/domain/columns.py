"""The columns that `annotate` adds to a frame, and the metadata that it adds to a corpus."""

from rejoinder.domain.scores import Factors
from rejoinder.domain.tags import TAG_NAMES

THREAD_KEY = "thread_key"
UNTAGGED = "untagged_because"
LEARNED = "model_learned_from"

# Each column's type, in pandas' spelling.
ANNOTATIONS = {
    "tags": "str",
    **dict.fromkeys(("responsiveness", *Factors._fields), "float64"),
    "abuse": "str",
    "abuse_score": "float64",
    **dict.fromkeys(("stance", "premise"), "str"),
    "risk": "float64",
    **dict.fromkeys(TAG_NAMES, "float64"),
    **dict.fromkeys((UNTAGGED, THREAD_KEY, "model_version"), "str"),
    LEARNED: "bool",
}
