"""What a model says about itself. The store keeps it, since the dashboard cannot load a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rejoinder.wording import counted

_WEAK_F1 = 0.4
_FEW_EXAMPLES = 10


@dataclass(frozen=True, slots=True)
class Quality:
    """Counts for one tag or signal, against labels."""

    labelled: int
    given: int
    agreed: int
    labelled_by_people: int = 0  # in further labels, where the first are model-labelled
    agreed_with_people: int = 0

    @property
    def precision(self) -> float | None:
        return self.agreed / self.given if self.given else None

    @property
    def recall(self) -> float | None:
        return self.agreed / self.labelled if self.labelled else None

    @property
    def is_weak(self) -> bool:
        is_rare = self.labelled < _FEW_EXAMPLES
        return is_rare or 2 * self.agreed < _WEAK_F1 * (self.labelled + self.given)

    def __str__(self) -> str:
        precision, recall = (
            "–" if x is None else f"{x:.0%}" for x in (self.precision, self.recall)
        )
        return f"Precision {precision}, recall {recall}, on {counted(self.labelled, 'example')}"


@dataclass(frozen=True, slots=True)
class ModelCard:
    quality: Mapping[str, Quality] = field(default_factory=dict)  # by tag or signal, on dev labels
    alert_threshold: float | None = None  # None for a model without a forecaster
    # How far each tag raises or lowers a reply's substance, in log odds.
    move_weights: Mapping[str, float] = field(default_factory=dict)
    learned_from: frozenset[int] = frozenset()  # the fingerprints of the texts that adapted it

    def is_weak(self, name: str) -> bool:
        return name in self.quality and self.quality[name].is_weak

    def describe(self, name: str) -> str:
        if (quality := self.quality.get(name)) is None:
            return "This model's precision and recall were not recorded."
        words = f"{'⚠ Weak. ' * quality.is_weak}{quality}."
        if (by_people := quality.labelled_by_people) >= _FEW_EXAMPLES:
            found = quality.agreed_with_people / by_people
            words += f" Of {by_people} that people labelled, it finds {found:.0%}."
        return words
