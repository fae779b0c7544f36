"""An RST tree as an outline, as JSON, and as the XML that rstWeb and RSTTool open."""

import re
from xml.etree import ElementTree

from rejoinder.domain.rst import GROUP_OF, Group, Join, Tree
from rejoinder.domain.tagging import Rhetoric
from rejoinder_cli.terminal import print_json, printable

_DEEPEST_INDENT = 40
_NOT_XML = re.compile("[\ufffe\uffff]")


def as_text(text: str, rhetoric: Rhetoric) -> str:
    units, lines = rhetoric.tree.units(text), []
    for node in rhetoric.tree.top_down():
        start, end = node.span
        role = "" if node.above is None else "N " if node.is_nucleus else "S "
        if node.join:
            said = f"{start + 1}–{end}: {node.join.relation} ({GROUP_OF[node.join.relation]})"
        else:
            stance = f" [{rhetoric.unit_stances[start]}]" if rhetoric.unit_stances else ""
            said = f"{end}: {printable(units[start])}{stance}"
        lines.append("  " * min(node.depth, _DEEPEST_INDENT) + role + said)
    if position := rhetoric.position:
        lines.append(f"\nStance: {position.stance}. Premise: {position.premise}.")
        lines.append(
            "That is one judgement of the whole, not a vote of its units, and is often wrong."
            if rhetoric.unit_stances
            else "The model reads no claim there. State it as an opinion."
        )
    return "\n".join(lines)


def print_as_json(text: str, rhetoric: Rhetoric, version: str) -> None:
    tree, position = rhetoric.tree, rhetoric.position
    stances = rhetoric.unit_stances or [position and position.stance] * tree.size
    units = zip(tree.units(text), tree.edges, stances, strict=False)
    print_json(
        {
            "text": text,
            "units": [{"text": u, "start": i, "end": i + len(u), "stance": s} for u, i, s in units],
            "joins": [j._asdict() | {"group": GROUP_OF[j.relation]} for j in tree.joins],
            "stance": position and position.stance,
            "premise": position and position.premise,
            "model_version": version,
        }
    )


def as_rs3(text: str, tree: Tree) -> str:
    root = ElementTree.Element("rst")
    relations = ElementTree.SubElement(ElementTree.SubElement(root, "header"), "relations")
    for name, kind in sorted(set(map(_rs3_relation, tree.joins))):
        ElementTree.SubElement(relations, "rel", name=name, type=kind)

    body = ElementTree.SubElement(root, "body")
    nodes = {}
    for unit, words in enumerate(tree.units(text)):
        nodes[unit, unit + 1] = ElementTree.SubElement(body, "segment", id=str(unit + 1))
        nodes[unit, unit + 1].text = _NOT_XML.sub("", printable(words))
    for number, join in enumerate(tree.joins, tree.size + 1):
        name, kind = _rs3_relation(join)
        group = {"id": str(number), "type": "span" if kind == "rst" else kind}
        nodes[join.span] = ElementTree.SubElement(body, "group", group)
        left, right = (nodes[part].attrib for part in join.parts)
        for part, other, role in zip((left, right), (right, left), join.nuclearity, strict=True):
            part["parent"] = other["id"] if role == "S" else group["id"]
            part["relname"] = "span" if role == "N" and kind == "rst" else name
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode")


def _rs3_relation(join: Join) -> tuple[str, str]:
    """The format tells a nucleus from a satellite by the relation's name, so no name has both."""
    is_structural = GROUP_OF[join.relation] == Group.STRUCTURAL
    if join.nuclearity == "NN":
        return join.relation + "-multinuclear" * (not is_structural), "multinuc"
    return join.relation + "-satellite" * is_structural, "rst"
