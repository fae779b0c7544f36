"""Every page draws, without a browser, on the stores that are likeliest to break it."""

from dataclasses import replace

import pytest

from rejoinder.domain import demo
from rejoinder.domain.post import UNKNOWN_TIME
from rejoinder_stream.sources.demo import Demo
from tests.dashboard.visiting import PATHS, Tab
from tests.invented import PSEUDONYMS, AsWritten, ContextHashTagger, comment, submission


class WithoutForecaster(AsWritten):
    def __init__(self):
        super().__init__()
        self.card = replace(self.card, alert_threshold=None)

    def judge(self, turn, context):
        return replace(super().judge(turn, context), risk=None)


@pytest.mark.parametrize(
    ("tagger", "fields", "shows"),
    [
        (ContextHashTagger, {}, "no comment here was checked for abuse"),
        (WithoutForecaster, {}, "Abuse: threat"),
        (AsWritten, {"created_at": UNKNOWN_TIME}, "an unknown date"),
    ],
)
def test_pages_draw_whatever_the_model_or_the_source_lacks(fill, tagger, fields, shows):
    replies = [comment("a", body="0.5 !"), comment("b", "a", minute=70, body="0.1 threat")]
    fill([replace(post, **fields) for post in (submission(), *replies)], tagger=tagger())
    paths = [path for path in PATHS if path != "alert" or tagger is not ContextHashTagger]
    tabs = [Tab(f"{path}?branch=a&thread=s&comment=b") for path in paths]
    tabs += [Tab(f"thread?thread=s&colour={c}") for c in ("abuse", "hostile", "risk", "stance")]
    drawn = "".join(tab.text for tab in tabs)
    assert shows in drawn
    assert "1970" not in drawn
    assert [banner for tab in tabs for banner in tab.texts(".rj-banner")] == []


def test_an_empty_store_says_how_to_fill_it_and_fills_in_by_itself(fill):
    fill([])
    tab = Tab("trends")
    assert "No comment has been tagged yet" in tab.text
    assert "No gap is recorded" in Tab("health").text
    fill([submission(), comment("a", body="0.5")])
    assert "1 comment in 1 thread" in tab.refresh().text


def test_the_demo_says_that_it_is_invented_and_when_it_has_finished(fill):
    *story, last = (entry.record for entry in Demo(PSEUDONYMS).read())
    assert (story[0].name, last.name) == (demo.FIRST_POST, demo.LAST_COMMENT)
    fill(story, tagger=ContextHashTagger())
    tab = Tab("overview")
    assert "are invented. Four days of their talk are playing" in tab.text
    fill([last], tagger=ContextHashTagger())
    assert "The demo has finished" in tab.refresh().text
    assert tab.texts(".rj-pulse h3") == ["DemoAllotment", "DemoDerbyDay", demo.TOWN]
    assert len(tab.follow("Follow a quarrel on its map").comments) == 9
