"""Starts Streamlit with safe settings."""

import os
import socket
from pathlib import Path

from streamlit.web import bootstrap

from rejoinder.errors import RejoinderError

LOOPBACK = "127.0.0.1"

_OPTIONS = {
    # Naming the hosts stops a web page from reaching this one by rebinding its own name.
    "server.allowedHosts": [LOOPBACK, "localhost"],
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
    "theme.primaryColor": "#0072B2",
}


def require_free_port(port: int) -> None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise RejoinderError(
            f"Port {port} cannot be used ({cause}). Give another with --port."
        ) from None


def serve(db: str, port: int, open_browser: bool = False) -> None:
    """Blocks until Ctrl-C."""
    os.environ["REJOINDER_DB"] = db  # not an argument, where others could read a password
    options = _OPTIONS | {
        "server.address": LOOPBACK,
        "server.port": port,
        "browser.serverAddress": LOOPBACK,
        "server.headless": not open_browser,
    }
    print(f"The dashboard is at http://{LOOPBACK}:{port} (Ctrl-C stops it).", flush=True)
    bootstrap.load_config_options(options)
    bootstrap.run(str(Path(__file__).parent / "app.py"), False, [], options)
