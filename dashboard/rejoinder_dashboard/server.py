"""Starts Streamlit with safe settings."""

import logging
import os
import signal
import socket
from asyncio import CancelledError
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from unittest.mock import patch

import streamlit as st
import uvicorn
from starlette.middleware import Middleware

from rejoinder.errors import RejoinderError
from rejoinder.settings import Settings
from rejoinder_dashboard import index_page
from rejoinder_dashboard.login import Login

LOOPBACK = "127.0.0.1"

_SECONDS_TO_STOP = 3
_OPTIONS = {
    "server.fileWatcherType": "none",
    "server.showEmailPrompt": False,
    "server.enableAgentApi": False,
    "browser.gatherUsageStats": False,
    "client.toolbarMode": "viewer",
    "client.showErrorDetails": "type",
    "logger.hideWelcomeMessage": True,
    "logger.level": "warning",
    "runner.magicEnabled": False,
    "global.developmentMode": False,
    "theme.light.primaryColor": "#0072B2",
    "theme.dark.primaryColor": "#1584C4",
}


def _main() -> None:
    # Streamlit's caches can only be made once it is running.
    from rejoinder_dashboard.app import main

    main()


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], CancelledError))


def require_free_port(port: int, host: str = LOOPBACK) -> None:
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise RejoinderError(
            f"{host}:{port} cannot be used ({cause}). Give another with --port."
        ) from None


def serve(
    settings: Settings,
    port: int,
    open_browser: bool = False,
    host: str = LOOPBACK,
    names: Sequence[str] = (),
) -> None:
    """Serves the dashboard until Ctrl-C, behind its password if one is set."""
    password = settings.dashboard_password and settings.dashboard_password.get_secret_value()
    os.environ["REJOINDER_DB"] = settings.db  # others could read an argument
    options = _OPTIONS | {
        "server.address": host,
        # Naming the hosts stops a web page from reaching this one by rebinding its own name.
        # Such a page has no password, so with one any name will do.
        "server.allowedHosts": ["*"] if password else [LOOPBACK, "localhost", *names],
        "server.port": port,
        "browser.serverAddress": LOOPBACK,
        "server.headless": not open_browser,
    }
    print(f"The dashboard is at http://{LOOPBACK}:{port} (Ctrl-C stops it).", flush=True)
    login = [Middleware(Login, password=password)] if password else []
    # The server stops by itself on these, then raises them again.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # uvicorn would wait for ever on a connection that opens as it stops. Streamlit sets no limit.
    limited = partial(uvicorn.Config, timeout_graceful_shutdown=_SECONDS_TO_STOP)
    logging.getLogger("uvicorn.error").addFilter(_is_no_cancellation)
    with suppress(KeyboardInterrupt), patch("uvicorn.Config", limited):
        st.App(_main, routes=[index_page.route()], middleware=login).run(config=options)
