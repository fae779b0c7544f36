"""Runs the live stack on 127.0.0.1 without Docker or keys: uv run scripts/local_stack.py

A stand-in Reddit gets an invented comment each second, for an hour.
"""

import signal
import tempfile
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from tests.invented import dump_discussions
from tests.services.stack import whole_stack


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="rejoinder-stack-"))
    print(f"Starting. Logs are in {folder}.", flush=True)
    with suppress(KeyboardInterrupt), whole_stack(folder) as stack:
        stack.start_workers(2)
        stack.start("ingest", "town")
        # Throwaway secrets, in a folder that only you can read.
        exports = (f"export REJOINDER_{name.upper()}='{v}'\n" for name, v in stack.values.items())
        (folder / "env").write_text("".join(exports))
        print(f"The dashboard is at {stack.start_dashboard()} (Ctrl-C stops everything).")
        print(f"In another shell: source {folder / 'env'} && uv run rejoinder status", flush=True)
        for record in dump_discussions(3600, threads=30, start=datetime.now(UTC), seconds_apart=1):
            time.sleep(max(record["created_utc"] - time.time(), 0))
            stack.reddit.post([record])


if __name__ == "__main__":
    main()
