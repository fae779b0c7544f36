"""Starts Streamlit with safe settings."""

import os
import socket
from collections.abc import Sequence
from pathlib import Path

from streamlit.web import bootstrap

from rejoinder.errors import RejoinderError

LOOPBACK = "127.0.0.1"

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
    "theme.dark.primaryColor": "#56B4E9",
}


def require_free_port(port: int, host: str = LOOPBACK) -> None:
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise RejoinderError(
            f"{host}:{port} cannot be used ({cause}). Give another with --port."
        ) from None


def serve(
    db: str, port: int, open_browser: bool = False, host: str = LOOPBACK, names: Sequence[str] = ()
) -> None:
    """Blocks until Ctrl-C."""
    os.environ["REJOINDER_DB"] = db  # not an argument, where others could read a password
    options = _OPTIONS | {
        "server.address": host,
        # Naming the hosts stops a web page from reaching this one by rebinding its own name.
        "server.allowedHosts": [LOOPBACK, "localhost", *names],
        "server.port": port,
        "browser.serverAddress": LOOPBACK,
        "server.headless": not open_browser,
    }
    print(f"The dashboard is at http://{LOOPBACK}:{port} (Ctrl-C stops it).", flush=True)
    bootstrap.load_config_options(options)
    bootstrap.run(str(Path(__file__).parent / "app.py"), False, [], options)
