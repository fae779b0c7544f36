"""The dashboard without a browser: open an address, read the page, follow its links."""

import io
import re
from unittest.mock import patch
from urllib.parse import parse_qs, urlencode

import pyarrow
import streamlit as st
from bs4 import BeautifulSoup
from streamlit.testing.v1 import AppTest

from rejoinder_dashboard.app import SECTIONS

PATHS = [path for section in SECTIONS for path in section]

_SCRIPT = """
import streamlit as st
from rejoinder_dashboard.app import show
show(st.session_state["path"])
"""


def forget_store():
    """Makes the next page open REJOINDER_DB anew."""
    st.cache_resource.clear()
    st.cache_data.clear()


class Tab:
    """One browser tab, which keeps its session from address to address."""

    def __init__(self, address):
        self.app = AppTest.from_string(_SCRIPT, default_timeout=300)
        self.go(address)

    def go(self, address):
        self.path, _, query = address.partition("?")
        self.app.session_state["path"] = self.path
        self.app.query_params = parse_qs(query)
        return self.refresh()

    def refresh(self):
        with patch.object(type(st.context), "cookies", {}):  # which AppTest lacks
            self.app.run()
        assert not self.app.exception, (
            self.app.exception[0].value,
            self.app.exception[0].stack_trace,
        )
        drawn = "\n".join(each.proto.body for each in self.app.get("html"))
        self.html = BeautifulSoup(drawn, "lxml")
        for unseen in self.html("style"):
            unseen.decompose()
        return self

    @property
    def address(self):
        return f"{self.path}?{urlencode(self.app.query_params, doseq=True)}"

    @property
    def text(self):
        app = self.app
        notes = (each.value for each in (*app.info, *app.warning, *app.caption, *app.markdown))
        return "\n".join((self.html.get_text(), *notes))

    @property
    def comments(self):
        return [post["data-comment"] for post in self.html.select("[data-comment]")]

    @property
    def count(self):
        """How many comments Search says that it found."""
        return int(re.search(r"([\d,]+) comments?, the newest", self.text)[1].replace(",", ""))

    def texts(self, selector):
        return [each.get_text().strip() for each in self.html.select(selector)]

    def link(self, words):
        return next(a["href"] for a in self.html.select("a") if a.get_text().strip() == words)

    def follow(self, words):
        return self.go(self.link(words))

    def control(self, label):
        kinds = "selectbox multiselect text_input date_input date_time_input radio slider button"
        found = (each for kind in (*kinds.split(), "button_group") for each in self.app.get(kind))
        return next(each for each in found if each.label == label)

    def set(self, label, value):
        self.control(label).set_value(value)
        return self.refresh()

    def submit(self, button, values=None):
        for label, value in (values or {}).items():
            self.control(label).set_value(value)
        self.control(button).click()
        return self.refresh()

    def marks(self):
        """The clickable marks of each chart."""
        tables = (
            table.data
            for chart in self.app.get("vega_lite_chart")
            for table in (chart.proto.data, *(each.data for each in chart.proto.datasets))
        )
        frames = (pyarrow.ipc.open_stream(io.BytesIO(t)).read_pandas() for t in tables if t)
        return [frame for frame in frames if "url" in frame]
