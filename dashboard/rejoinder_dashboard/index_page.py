"""Streamlit's own HTML page, with our scripts at its head.

A script that a page draws runs too late: by then Streamlit may have written the address.
"""

from importlib.resources import files

from starlette.convertors import StringConvertor, register_url_convertor
from starlette.responses import HTMLResponse
from starlette.routing import Route

_SCRIPTS = "name", "history", "links", "scrolling"


class _PageName(StringConvertor):
    regex = "[^/.]*"  # not a file's name, and empty for the first page


def route() -> Route:
    html = (files("streamlit") / "static/index.html").read_text("utf-8")
    assets = files("rejoinder_dashboard") / "assets"
    script = "".join((assets / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    html = html.replace("</head>", f"<script>{{{script}}}</script></head>")  # in one scope
    register_url_convertor("page", _PageName())
    return Route("/{name:page}", lambda _: HTMLResponse(html, 200, {"Cache-Control": "no-cache"}))
