"""Every page draws, without a browser, on the stores that are likeliest to break it."""

from dataclasses import replace

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from rejoinder.domain.post import UNKNOWN_TIME
from tests.invented import AsWritten, ContextHashTagger, comment, feed, submission

PAGES = ("alerts", "alert", "trends", "thread", "best", "search", "compare", "backtest")
SCRIPT = """
import streamlit as st
from rejoinder_dashboard.views import {0} as view
def page():
    view.page(*[only] * ("{0}" == "alerts"))
st.navigation([only := st.Page(page)]).run()
"""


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
def test_pages_draw_whatever_the_model_or_the_source_lacks(tagger, fields, shows):
    replies = [comment("a", body="0.5 !"), comment("b", "a", minute=70, body="0.1 threat")]
    feed(
        "rejoinder.db",
        [replace(post, **fields) for post in (submission(), *replies)],
        tagger=tagger(),
    )
    st.cache_resource.clear()
    drawn = ""
    for page in PAGES:
        app = AppTest.from_string(SCRIPT.format(page), default_timeout=60)
        app.query_params["branch"] = "a"
        assert not app.run().exception, page
        drawn += "".join(each.proto.body for each in (*app.get("html"), *app.info))
    assert shows in drawn
    assert ("rj-banner" in drawn, "1970" in drawn) == (False, False)
