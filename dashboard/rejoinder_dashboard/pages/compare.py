"""Compare: two periods of one community, or two communities."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

import pandas as pd
import streamlit as st

from rejoinder.comparison import USUAL_MEASURES, Comparison, compare
from rejoinder.domain.abuse import ABUSE_KINDS
from rejoinder.domain.tags import HOSTILE, TAG_NAMES
from rejoinder.search import Search
from rejoinder.wording import counted
from rejoinder_dashboard.address import ANY, spell_moment
from rejoinder_dashboard.components import chips, controls, markup
from rejoinder_dashboard.components.inline_charts import interval
from rejoinder_dashboard.components.markup import Cell, Drawn, Figure, Link
from rejoinder_dashboard.components.pulse import latest_mark, split_of
from rejoinder_dashboard.palette import colour_of
from rejoinder_dashboard.scope import ALL_TIME, AUTOMATIC, Scope, spell_time
from rejoinder_dashboard.visit import Visit

_LEAST_REACH = 0.05  # so that noise does not fill the axis


class Side(NamedTuple):
    name: str
    scope: Scope
    rollup: pd.DataFrame


def draw(visit: Visit) -> None:
    title, (subreddit,) = st.container(), visit.scope.search.subreddits
    notes = visit.reader.notes(subreddit)
    marked = {at: "; ".join(text.splitlines()) for at, text in notes.itertuples(index=False)}
    others = {name: name for name in sorted(visit.totals.index, key=str.lower) if name != subreddit}
    others = {ANY: "Its own past"} | others
    asked = visit.address.text("other")
    other = ANY if asked.lower() == subreddit.lower() else visit.address.one_of("other", others)
    split = _find_split(visit, marked) if other == ANY else None
    with controls.row():
        controls.scope(visit)
        controls.select(visit, "Against", "other", others, value=other)
        resume = _choose_split(visit, marked, split) if other == ANY else None
        tags = {name: chips.spell(visit.card, name) for name in (*TAG_NAMES, *ABUSE_KINDS)}
        tag = controls.select(visit, "Also a tag", "tag", tags)
    with title:
        controls.heading(visit, "Compare", subreddit)

    search = visit.scope.search
    if other != ANY:
        named = {
            name: visit.scope.narrowed(subreddits=(name,)).search for name in (subreddit, other)
        }
    elif split and resume:
        named = {
            f"Before {spell_time(split)}": search.split(split)[0],
            f"From {spell_time(resume)}": search.split(resume)[1],
        }
    else:
        st.info("This period has too few hours with comments to split. Choose a longer one.")
        return
    first, second = sides = [_side(visit, *each) for each in named.items()]
    if empty := [side.name for side in sides if side.rollup.empty]:
        st.html(markup.note("One side has no comment:", f"{empty[0]}. Choose other dates."))
        return
    measures, sample = (*USUAL_MEASURES, tag), visit.reader.sample(visit.scope.model)
    _show(visit, sides, [compare(first.rollup, second.rollup, each, sample) for each in measures])
    if split == resume:
        against = ["--split", spell_moment(split)] if split else [other]
        controls.command(visit, visit.scope.command("compare", subreddit, *against))


def _find_split(visit: Visit, marked: dict[datetime, str]) -> datetime | None:
    """Gives the asked moment, or else the latest marked date, or else the period's middle."""
    search, (subreddit,) = visit.scope.search, visit.scope.search.subreddits
    is_automatic = visit.scope.period == AUTOMATIC
    if (split := visit.address.moment("split")) is None and marked:
        since = None if is_automatic else search.since
        split = latest_mark(marked, visit.browser.hours(subreddit, since, search.before)["hour"])
    if split is None:
        split = split_of(visit.browser.hours(subreddit, search.since, search.before), 1 / 2)
    elif is_automatic and search.since and (split in marked or split <= search.since):
        # What came before a date matters, however many posts have followed it.
        visit.scope = Scope(visit.scope.model, Search(subreddits=(subreddit,)), ALL_TIME)
    if split:
        visit.address.pin("split", spell_moment(split))
    return split


def _choose_split(
    visit: Visit, marked: dict[datetime, str], split: datetime | None
) -> datetime | None:
    """Draws the pickers, and gives the moment at which the second side starts."""
    controls.moment("Split at", "split", split)
    resume = visit.address.moment("resume")
    controls.moment("Then skip to", "resume", resume)
    if split in marked:
        st.html(markup.quiet(f"Marked: {marked[split]}"))
    return split and max(split, resume or split)


def _side(visit: Visit, name: str, search: Search) -> Side:
    scope = Scope(visit.scope.model, search)
    rollup = visit.reader.rollup(search.subreddits[0], search.since, scope.model, search.before)
    if len(rollup) and not search.since:
        scope = scope.narrowed(since=rollup["hour"].min())  # without the undated
    return Side(name, scope, rollup)


def _show(visit: Visit, sides: list[Side], found: list[Comparison]) -> None:
    # Of a signal, which counts every comment. Abuse counts only those that were checked.
    sizes = next((each.first, each.second) for each in found if each.measure == HOSTILE.name)
    cards = (
        Figure(
            side.name,
            counted(size.comments, "comment"),
            f"{counted(size.threads, 'thread')}, or {size.effective_threads:.0f} effective · "
            f"{side.scope.dates}",
            side.scope.listing(),
        )
        for side, size in zip(sides, sizes, strict=True)
    )
    ends = (abs(end or 0) for each in found for end in (each.difference, each.low, each.high))
    reach = max(*ends, _LEAST_REACH) * 1.08
    rows = [_row(visit, sides, each, reach) for each in found]
    header = (
        "Measure",
        *(side.name for side in sides),
        "Difference",
        "Lower ← → higher",
        "95% interval",
    )
    st.html(markup.figures(cards) + markup.table(header, rows, wraps=True))

    notes = defaultdict(list)
    for each in found:
        notes[each.note].append(chips.spell(visit.card, each.measure))
    usual = max(notes, key=lambda note: len(notes[note]))
    others = (f"{', '.join(names)}. {note}" for note, names in notes.items() if note != usual)
    lines = "".join(map(markup.quiet, others))
    lead = "The others. " * bool(lines)
    st.html(lines + markup.quiet(lead + usual, _way_to_correct(visit, sides, found)))
    st.caption(
        "A difference is the second side less the first. Unless it is in bold, it could be "
        "chance. Intervals are clustered by thread, and do not allow for a change of subject. "
        "Click a value for the comments that the model counted."
    )


def _way_to_correct(visit: Visit, sides: list[Side], found: list[Comparison]) -> Cell:
    if any(each.is_corrected for each in found):
        return ""
    names = tuple(dict.fromkeys(side.scope.search.subreddits[0] for side in sides))
    audit = visit.scope.narrowed(subreddits=names).url("audit", visit.extent, view="sample")
    return Link(audit, "Draw a sample")


def _row(visit: Visit, sides: list[Side], found: Comparison, reach: float) -> list[Cell]:
    measure, *values, difference, bounds = found.cells
    about = visit.card.describe(measure) if measure in visit.card.quality else ""
    name = markup.cell(chips.spell(visit.card, measure))
    name += markup.quiet(found.basis if found.is_corrected else about)
    links = (Link(s.scope.counted_in(measure), v) for s, v in zip(sides, values, strict=True))
    drawn = interval(found.difference, found.low, found.high, reach, colour_of(measure))
    is_clear = found.low is not None and found.high is not None and found.low * found.high > 0
    stressed = Drawn(f"<b>{markup.cell(difference)}</b>") if is_clear else difference
    return [Drawn(name), *links, stressed, drawn, bounds]
