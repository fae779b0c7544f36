"""A text with its gold tree, whatever treebank it came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from rejoinder.domain.rst import GROUP_OF, Join, Tree
from rejoinder.domain.text import Paragraph, Utterance


@dataclass(frozen=True, slots=True)
class Annotated:
    units: tuple[str, ...]  # each with the space that follows it, where one does
    tree: Tree
    paragraphs: tuple[int, ...]  # the units that start one
    sentences: tuple[int, ...] = ()  # likewise, where the treebank marks them

    @classmethod
    def of(
        cls,
        units: Sequence[str],
        joins: Iterable[Join],
        paragraphs: Iterable[int],
        sentences: Iterable[int] = (),
    ) -> "Annotated":
        units = (*units[:-1], units[-1].rstrip())
        tree = Tree.of(accumulate(map(len, units), initial=0), joins)
        return cls(units, tree, tuple(sorted({0, *paragraphs})), tuple(sentences))

    @property
    def utterance(self) -> Utterance:
        text = "".join(self.units)
        paragraphs = tuple(Paragraph(self.tree.edges[unit]) for unit in self.paragraphs)
        return Utterance(text, text, 0, paragraphs)

    def within(self, start: int, end: int) -> "Annotated":
        paragraphs = (unit - start for unit in self.paragraphs if start < unit < end)
        return Annotated.of(self.units[start:end], self.tree.within(start, end).joins, paragraphs)


@dataclass(frozen=True, slots=True)
class Document:
    name: str
    source: str  # documents cut from one text share it, and are resampled together
    split: str
    genre: str
    text: Annotated


def relation_named(name: str) -> str:
    """`adversative-concession` is `adversative`, and `cause-effect` is `cause`."""
    name = name.strip().lower().replace("_", "-")
    for known in (name, name.rpartition("-")[0], *name.split("-")):
        if known in GROUP_OF:
            return known
    raise ValueError(f"the relation {name!r} is unknown. Rename it to one in docs/parser.md")
