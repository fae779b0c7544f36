"""A tagger that costs nothing, for timing all the rest."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rejoinder.domain.model_card import ModelCard
from rejoinder.domain.rst import Join, Tree
from rejoinder.domain.stance import Position
from rejoinder.domain.tagging import Rhetoric, Tagging, Turn
from rejoinder.domain.tags import TAGS

_COMMENTS_TO_A_RISKY_ONE = 200  # the default budget of alerts


class Constants:
    version, context_size, card = "constants", 2, ModelCard(alert_threshold=0.95)
    tree = Tree((0, 5, 9), (Join(0, 1, 2, "elaboration", "NS"),))
    rhetoric = Rhetoric(tree, Position("for", "other"), ("for", "other"))
    tagging = Tagging((0.1234,) * len(TAGS), frozenset({"Answer"}), 10, 0.5, rhetoric, 0.1)
    risky = replace(tagging, risk=0.96)

    def expect(self, texts: Iterable[str]) -> None:
        pass

    def tag(self, turns: Sequence[Turn]) -> dict[int, Tagging]:
        return {
            place: self.tagging if (place + 1) % _COMMENTS_TO_A_RISKY_ONE else self.risky
            for place, turn in enumerate(turns)
            if turn.tags is None
        }
