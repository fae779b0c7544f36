"""GUM: the tree from a .dis file, and the text, paragraphs and sentences from a .conllu file."""

import re
from collections.abc import Iterator

from rejoinder.domain.rst import Join, Nuclearity
from rejoinder_training.datasets.treebanks.documents import Annotated, relation_named

_TEXT = re.compile(r"_!.*?_!")
_NODE = re.compile(
    r"\( *(Root|Nucleus|Satellite) +\((?:span|leaf) (\d+)(?: (\d+))?\)(?: +\(rel2par ([^)]+)\))?"
)
_NUCLEARITY: dict[tuple[str, str], Nuclearity] = {
    ("Nucleus", "Satellite"): "NS",
    ("Satellite", "Nucleus"): "SN",
    ("Nucleus", "Nucleus"): "NN",
}


def read_gum(dis: str, conllu: str) -> Annotated:
    units: list[str] = []
    paragraphs, sentences = [], []
    waiting: list[str] = []  # the parts that a multiword token is written as
    for line in conllu.splitlines():
        cells = line.rstrip().split("\t")
        if line.strip() == "# newpar":
            paragraphs.append(len(units))
        elif len(cells) == 10 and "." not in cells[0]:
            number, form, notes = cells[0], cells[1], cells[9].split("|")
            space = "" if "SpaceAfter=No" in notes else " "
            if "-" in number:
                first, last = map(int, number.split("-"))
                waiting = [space, *[""] * (last - first)]
                continue
            if number == "1":
                sentences.append(len(units))
            if not units or any(note.startswith("Discourse=") for note in notes):
                units.append("")
            units[-1] += form + (waiting.pop() if waiting else space)

    joins = list(_joins(dis))
    if len(joins) != len(units) - 1:
        raise ValueError(
            f"its tree has {len(joins) + 1} units and its text {len(units)}. "
            "Take the binary .dis file and the .conllu file from one release"
        )
    for unit in paragraphs[1:]:
        units[unit - 1] = units[unit - 1].rstrip() + " "
    return Annotated.of(units, joins, paragraphs, sentences)


def _joins(dis: str) -> Iterator[Join]:
    done: list[tuple[str, int, int, str]] = []
    # Backwards, a node comes straight after its two parts.
    for role, first, last, relation in reversed(_NODE.findall(_TEXT.sub("", dis))):
        start, end = int(first) - 1, int(first)
        if last:
            if len(done) < 2 or done[-1][2] != done[-2][1]:
                raise ValueError(f"span {first} to {last} is not binary. Use the binary trees")
            left, right = done.pop(), done.pop()
            start, end = left[1], right[2]  # GUM misnumbers a few spans
            name = relation_named(right[3] if left[3] == "span" else left[3])
            yield Join(start, left[2], end, name, _NUCLEARITY[left[0], right[0]])
        done.append((role, start, end, relation))
