"""Every figure equals its command's, and every link lists exactly the comments counted."""

import json
import random
import shlex
from datetime import timedelta
from urllib.parse import parse_qs, urlencode

import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from rejoinder.domain.post import UNKNOWN_TIME
from rejoinder.domain.tags import HOSTILE
from rejoinder_dashboard.address import Address
from rejoinder_dashboard.scope import Extent
from rejoinder_dashboard.visit import Visit
from tests.dashboard.visiting import Tab
from tests.invented import START, comment, select, submission

SPAN = 3 * 24 * 3600
WORDS = ["Answer", "Answer", "Sarcasm", "Sarcasm", "Positive", "Convergence", "attack", "!"]


def mixed_talk():
    """With comments that count for some figures only: unscored, undated, foreign and removed."""
    rng, posts = random.Random(0), []
    for number in range(8):
        where = {"thread": f"t{number}", "subreddit": ("town", "field")[number % 2]}
        posts.append(submission(**where))
        names = [None, f"missing{number}"]
        for second in sorted(rng.choices(range(0, SPAN, 20), k=60)):
            fields = {
                "body": f"{rng.random():.2f} {' '.join(rng.sample(WORDS, 2))}",
                "created_at": START + timedelta(seconds=second),
            }
            odd = [{"is_notice": True}, {"created_at": UNKNOWN_TIME}, {"body": "Auf Deutsch"}]
            fields |= rng.choice([*odd, {"body": None, "is_removed": True}, *[{}] * 16])
            posts.append(comment(f"c{len(posts)}", rng.choice(names), **where, **fields))
            names.append(posts[-1].id)
    return posts


def listed_by(address):
    """The ids that Search finds there, on all of its pages."""
    path, _, query = address.partition("?")
    assert path == "search"
    visit = Visit.of(path, Extent.FILTERS, Address(parse_qs(query)))
    names = visit.comments.search(visit.scope.search, 10_000)["name"]
    assert visit.browser.count(visit.scope.search) == len(names)
    return {name[3:] for name in names}


def command_of(tab):
    return shlex.split(tab.texts(".rj-command code")[0])[1:]


@pytest.fixture
def comments(fill, db):
    fill(mixed_talk(), db)
    rows = pd.DataFrame(select(db, "SELECT * FROM tagged_comments")).set_index("comment_id")
    tags = pd.DataFrame(select(db, "SELECT comment_id, tag FROM comment_tags"))
    return rows.assign(
        at=pd.to_datetime(rows["created_at"], utc=True),
        is_hostile=rows.index.isin(tags["comment_id"][tags["tag"].isin(HOSTILE.tags)]),
    )


def test_figures_links_and_commands_agree_on_any_scope(comments, run, tmp_path):
    third = SPAN // 3
    moments = (st.integers(n * third + 9000, (n + 1) * third - 9000) for n in range(3))
    step = st.sampled_from([1, 60, 3600])

    @settings(max_examples=4, phases=[Phase.generate])
    @given(st.sampled_from(["town", "FIELD"]), *moments, step, st.booleans())
    def holds(name, first, middle, last, step, is_open):
        since, split, before = (
            START + timedelta(seconds=seconds // step * step) for seconds in (first, middle, last)
        )
        dates = {"before": before.isoformat()} | ({} if is_open else {"since": since.isoformat()})
        query = urlencode({"subreddit": name, "period": "dates", **dates})
        rows = comments[comments["subreddit"] == name.lower()]
        rows = rows[rows["at"].between(START if is_open else since, before, "left")]
        check_trends(Tab(f"trends?width=day&{query}"), rows, run, tmp_path)
        check_compare(Tab(f"compare?{query}&{urlencode({'split': split})}"), rows, split, run)
        check_backtest(Tab(f"backtest?{query}"), run)
        for cells in Tab(f"moves?{query}").marks():
            assert [len(listed_by(url)) for url in cells["url"]] == list(cells["replies"])
        for link in Tab(f"threads?{query}").html.select("td + td a"):
            assert len(listed_by(link["href"])) == int(link.get_text())

    holds()


def check_trends(tab, rows, run, folder):
    assert f"{len(rows)} comments in" in tab.text
    scored, checked = rows["responsiveness"].dropna(), rows[rows["abuse_score"].notna()]
    expected = [
        (f"{scored.mean():.2f}", scored),
        (f"{checked['abuse'].notna().mean():.1%}", checked["abuse"].dropna()),
        (f"{rows['is_hostile'].mean():.1%}", rows[rows["is_hostile"]]),
    ]
    for figure, (value, counted) in zip(tab.html.select(".rj-figure"), expected, strict=False):
        assert (figure.b.get_text(), listed_by(figure["href"])) == (value, set(counted.index))
    charts = tab.marks()
    assert len(charts) >= 8
    for marks in charts:
        counts = marks["listed" if "listed" in marks else "comments"]
        assert [len(listed_by(url)) for url in marks["url"]] == list(counts)

    verb, file, *flags = command_of(tab)
    file = folder / f"{len(list(folder.iterdir()))}{file}"
    assert run(verb, file, *flags).status == 0
    assert set(pd.read_csv(file)["comment_id"]) == set(rows.index)


def check_compare(tab, rows, split, run):
    printed = json.loads(run(*command_of(tab), "--json").out)["comparisons"]
    table = [row.select("td") for row in tab.html.select(".rj-table tr")[1:]]
    for cells, found in zip(table, printed, strict=False):
        number = ".3f" if found["measure"] in ("responsiveness", "standardised") else ".1%"
        values = [format(found[side]["value"], number) for side in ("first", "second")]
        assert [cell.get_text() for cell in cells[1:3]] == values
    sides = rows[rows["at"] < split], rows[rows["at"] >= split]
    for cell, side in zip(table[0][1:3], sides, strict=True):
        scored = side["responsiveness"].dropna()
        assert float(cell.get_text()) == pytest.approx(scored.mean(), abs=6e-4)
        assert listed_by(cell.a["href"]) == set(scored.index)


def check_backtest(tab, run):
    alerts = json.loads(run(*command_of(tab), "--json").out)["alerts"]
    listed = {parse_qs(a["href"])["comment"][0] for a in tab.html.select(".rj-table a")}
    assert listed == {alert["comment_id"] for alert in alerts}
    (days,) = tab.marks()
    assert len(tab.go(days["url"].iloc[-1]).html.select(".rj-table a")) == days["comments"].iloc[-1]


def test_a_bar_of_stances_lists_its_own_comments_though_many_share_a_second(fill):
    replies = [comment(f"c{n}", body=f"0.{n}", minute=n // 7) for n in range(60)]
    fill([submission(), *replies])
    _, bars = sorted(Tab("thread?thread=s").marks(), key=lambda marks: "stance" in marks)
    assert [len(listed_by(url)) for url in bars["url"]] == list(bars["comments"])
    assert bars["comments"].sum() == 60
