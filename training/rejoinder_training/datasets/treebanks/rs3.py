"""The XML of RSTTool and rstWeb, made binary."""

from collections import defaultdict
from collections.abc import Mapping
from xml.etree import ElementTree

from rejoinder.domain.rst import Join, Span
from rejoinder_training.datasets.treebanks.documents import Annotated, relation_named

_PARAGRAPH = "<P>"


def read_rs3(xml: bytes) -> Annotated:
    try:
        root = ElementTree.fromstring(xml)
    except ElementTree.ParseError as error:
        raise ValueError(f"it is not valid XML ({error}). Save it again as .rs3") from None
    segments = root.findall("body/segment")
    nodes = [*segments, *root.findall("body/group")]
    multinuclear = {r.get("name") for r in root.iter("rel") if r.get("type") == "multinuc"}
    below: dict[str | None, list[ElementTree.Element]] = defaultdict(list)
    for node in nodes:
        below[node.get("parent") or None].append(node)

    order = list(below[None])
    for node in order:
        order += below[node.get("id", "")]
        if len(order) > len(nodes):
            break
    if len(below[None]) != 1 or len(order) != len(nodes):
        raise ValueError("its units do not form one tree. Attach every unit, or split the file")

    spans = {segment: (unit, unit + 1) for unit, segment in enumerate(segments)}
    joins: list[Join] = []
    for node in reversed(order):
        spans[node] = _gather(node, below[node.get("id", "")], spans, multinuclear, joins)

    texts = [(segment.text or "").strip() for segment in segments]
    units = [" ".join(text.replace(_PARAGRAPH, " ").split()) + " " for text in texts]
    if " " in units:
        raise ValueError(f"unit {units.index(' ') + 1} has no text. Remove it")
    paragraphs = (unit for unit, text in enumerate(texts) if text.startswith(_PARAGRAPH))
    return Annotated.of(units, joins, paragraphs)


def _gather(
    node: ElementTree.Element,
    children: list[ElementTree.Element],
    spans: Mapping[ElementTree.Element, Span],
    multinuclear: set[str | None],
    joins: list[Join],
) -> Span:
    """The node's span with its satellites. Its joins are added to `joins`."""
    nuclear = {"span", *multinuclear} if node.get("type") == "multinuc" else {"span"}
    nuclei = sorted((c for c in children if c.get("relname") in nuclear), key=spans.__getitem__)
    if node not in spans and not nuclei:
        raise ValueError(f"group {node.get('id')} has no nucleus. Remove it")
    start, end = spans[node] if node in spans else spans[nuclei.pop()]

    satellites = sorted(
        (c for c in children if c.get("relname") not in nuclear), key=spans.__getitem__
    )
    # Several nuclei branch to the right. Satellites attach from the nearest outward.
    for child in [
        *reversed(nuclei),
        *(c for c in satellites if spans[c][0] >= end),
        *(c for c in reversed(satellites) if spans[c][0] < end),
    ]:
        name, (i, j) = relation_named(child.get("relname", "")), spans[child]
        if j == start:
            joins.append(Join(i, j, end, name, "NN" if child in nuclei else "SN"))
        elif i == end:
            joins.append(Join(start, i, j, name, "NS"))
        else:
            raise ValueError(f"node {child.get('id')} is not next to its nucleus. Attach it again")
        start, end = min(start, i), max(end, j)
    return start, end
