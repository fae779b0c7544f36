"""An RST tree as a grid: a row for each unit, and a bracket for each join."""

from html import escape

from rejoinder.domain.rst import GROUP_OF, Node
from rejoinder.domain.tagging import Rhetoric
from rejoinder_dashboard.components.chips import stance_chip

_NUCLEARITY = {"NS": "nucleus first", "SN": "satellite first", "NN": "two nuclei"}


def draw(text: str, rhetoric: Rhetoric) -> str:
    tree, heights = rhetoric.tree, rhetoric.tree.heights
    top, units = max(heights.values(), default=0), tree.units(text)

    def cell(node: Node) -> str:
        start, end = node.span
        # A node reaches left to the bracket that holds it.
        left = top + 2 - heights[node.above.span] if node.above else 1
        right = top + 2 - heights.get(node.span, 0)
        role = "nucleus" if node.is_nucleus else "satellite"
        area = f"{start + 1} / {left} / {end + 1} / {right}"
        place = f'style="grid-area: {area}; --reach: {right - left - 1}"'
        if join := node.join:
            hint = f"{GROUP_OF[join.relation]}, {_NUCLEARITY[join.nuclearity]}"
            label = f"<span>{escape(join.relation)}</span>"
            return f'<div class="rj-join rj-{role}" title="{hint}" {place}>{label}</div>'
        has_stance = rhetoric.unit_stances and not units[start].startswith("«")  # not a quote's
        stance = stance_chip(rhetoric.unit_stances[start]) if has_stance else ""
        said = f'<p class="rj-said">{escape(units[start])}</p>'
        return f'<div class="rj-unit rj-{role}" title="{role}" {place}>{said}{stance}</div>'

    columns = f"repeat({top}, var(--step)) " * bool(top) + "minmax(13rem, 1fr)"
    cells = "".join(map(cell, tree.top_down()))
    return f'<div class="rj-rst" style="grid-template-columns: {columns}">{cells}</div>'
