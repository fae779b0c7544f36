"""Posts as HTML. As in `markup`, all stored text is escaped."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape

from rejoinder.domain.post import bare_id
from rejoinder.domain.scores import Factors
from rejoinder.domain.stance import IRRELEVANT, Position
from rejoinder.domain.text import normalise
from rejoinder.wording import when
from rejoinder_dashboard.components import chips, markdown, markup
from rejoinder_dashboard.components.responsiveness import reasons
from rejoinder_dashboard.components.tree import Node, Row, is_comment
from rejoinder_dashboard.visit import Visit

_DEEPEST_FOLD = 24  # browsers stop nesting elements at some depth
_DEEPEST_INDENT, _DEEPEST_INDENT_ON_A_PHONE = 8, 3
_EXCERPT, _TITLE = 200, 50
_GONE = {False: "Deleted", True: "Purged from this store", None: "Deleted, or purged from here"}


def branches(visit: Visit, nodes: Sequence[Node], focus: str = "") -> Iterator[str]:
    """Draws posts in reading order, a branch at a time. Each post's replies fold."""
    drawn: list[str] = []
    folds: list[int] = []
    for node, following in zip(nodes, [*nodes[1:], None], strict=False):
        place, next_level = node.place, following.place.level if following else 0
        drawn.append(_post(visit, node, is_focus=place.name == focus))
        if next_level > place.level and len(folds) < _DEEPEST_FOLD:
            kinds = " rj-deep" * (len(folds) >= _DEEPEST_INDENT_ON_A_PHONE)
            kinds += " rj-deeper" * (len(folds) >= _DEEPEST_INDENT)
            replies = f"{place.replies:,} {'reply' if place.replies == 1 else 'replies'}"
            drawn.append(f'<details open class="rj-replies{kinds}"><summary>{replies}</summary>')
            folds.append(place.level)
        while folds and folds[-1] >= next_level:
            drawn.append("</details>")
            folds.pop()
        if next_level == 0:
            yield "".join(drawn)
            drawn = []


def listed(
    visit: Visit,
    nodes: Sequence[Node],
    flags: Mapping[str, str] | None = None,
    titles: Mapping[str, str] | None = None,
    is_brief: bool = False,
) -> str:
    """Draws posts that each link to their branch. `flags` has words to put above some, by name."""

    def draw(node: Node) -> str:
        name, thread_id = node.row["name"], node.row["thread_id"]
        words = _cut((titles or {}).get(thread_id, "in its branch"), _TITLE)
        place = markup.link(in_its_branch(visit, node.row), words) if is_comment(name) else ""
        return _post(visit, node, (flags or {}).get(name), place, is_brief)

    return "".join(map(draw, nodes))


def in_its_branch(visit: Visit, row: Row) -> str:
    return visit.scope.url("thread", thread=row["thread_id"], comment=bare_id(row["name"]))


def excerpt(text: str) -> str:
    """Gives the start of the writer's own words. An ellipsis shows where it was cut."""
    said = normalise(text)
    return _cut(said.own_text or said.text, _EXCERPT)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most].rstrip()}…"


def to_label(comment_id: str, parent: str, text: str) -> str:
    """Draws a comment under its parent, with nothing that the model says of either."""
    both = "".join(
        f'<article class="rj-post">{markup.quiet(role)}'
        f'<div class="rj-body">{markdown.render(said)}</div></article>'
        for role, said in (("It answers", parent), ("The comment", text))
    )
    return f'<div data-to-label="{escape(comment_id)}">{both}</div>'


def _post(
    visit: Visit,
    node: Node,
    flag: str | None = None,
    link: str = "",
    is_brief: bool = False,
    is_focus: bool = False,
) -> str:
    row, place = node
    to = f" to {escape(place.addressee)}" if place.addressee else ""
    byline = [f"<b>{escape(place.speaker)}</b>{to}", when(row["created_at"]), escape(_note(row))]
    if place.level > _DEEPEST_INDENT:
        byline.append(f"{place.level:,} levels deep")
    byline.append(link)
    if row["tags"] is not None and row["body"] and not is_brief and visit.path != "comment":
        structure = visit.scope.url("comment", comment=bare_id(place.name))
        byline.append(markup.link(structure, "structure"))
    flagged = f'<div class="rj-flag">{escape(flag)}</div>' if flag else ""
    return (
        f'<article class="rj-post{" rj-focus" * is_focus}" '
        f'data-comment="{escape(bare_id(place.name))}">{flagged}'
        f'<div class="rj-quiet">{" · ".join(filter(None, byline))}</div>'
        f'<div class="rj-body">{_body(row, is_brief)}</div>'
        f'<div class="rj-results">{_chips(row)}{_score(visit, row)}</div></article>'
    )


def _body(row: Row, is_brief: bool) -> str:
    if row["body"] is None:
        gone = "Removed" if row["is_removed"] else _GONE[row["is_purged"]]
        return f'<i class="rj-quiet">{gone}</i>'
    return escape(excerpt(row["body"])) if is_brief else markdown.render(row["body"])


def _note(row: Row) -> str:
    if not is_comment(row["name"]):
        return "opening post"
    if row["tags"] is None and row["unknown_language"]:
        return f"in a language that the model lacks ({row['unknown_language']}), so not tagged"
    if row["tags"] is None:
        return "not tagged yet" if row["body"] else ""
    if row["is_notice"]:
        return "a bot or moderator's notice, so not scored"
    return "" if row["context_complete"] else "its parent is missing or deleted, so not scored"


def _chips(row: Row) -> str:
    drawn = chips.alert_chip(row["abuse"]) if row["abuse"] else ""
    if row["stance"] and (position := Position(row["stance"], row["premise"])) != IRRELEVANT:
        drawn += chips.position_chips(position)
    tags = sorted((row["tags"] or {}).items(), key=lambda tag: -tag[1])
    return drawn + "".join(chips.tag_chip(*tag) for tag in tags)


def _score(visit: Visit, row: Row) -> str:
    if row["responsiveness"] is None:
        return ""
    score = f"Responsiveness{_meter(row['responsiveness'])}"
    if row["relevance"] is None:
        return f'<span class="rj-score">{score}</span>'
    factors = Factors(*(row[name] for name in Factors._fields))
    rows = "".join(
        f"<span>{factor}</span><span>{_meter(value)}</span><span>{escape(words)}</span>"
        for factor, value, words in reasons(factors, row["tags"], visit.card.move_weights)
    )
    summary = f'<summary title="The product of three factors. Click to see them.">{score}</summary>'
    return f'<details class="rj-score">{summary}<div class="rj-factors">{rows}</div></details>'


def _meter(value: float) -> str:
    return f'<span class="rj-meter" style="--share: {value:.0%}"></span>{value:.2f}'
