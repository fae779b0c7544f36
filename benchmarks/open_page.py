"""Whether a page that is left open grows: uv run benchmarks/open_page.py [MINUTES [PAGE]]

Comments keep arriving, so that every refresh draws something new. Linux only.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.dashboard.browsing import serving
from tests.invented import comment, feed, submission

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        db = f"{folder}/run.db"
        feed(db, [submission(), *(comment(f"c{n}", minute=n) for n in range(300))])
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        browser = page.context.new_cdp_session(page)
        with serving(Path(folder), "dashboard", "--db", db) as server:
            page.goto(f"{server.url}/{sys.argv[2] if sys.argv[2:] else 'trends'}")
            for minute in range(1, 1 + int(sys.argv[1] if sys.argv[1:] else 10)):
                for tick in range(20):
                    feed(db, [comment(f"m{minute}t{tick}", minute=tick * 15)])
                    page.wait_for_timeout(3000)
                browser.send("HeapProfiler.collectGarbage")
                heap = browser.send("Runtime.getHeapUsage")["usedSize"] / 1e6
                nodes = browser.send("Memory.getDOMCounters")["nodes"]
                pages = int(Path(f"/proc/{server.child.pid}/statm").read_text().split()[1])
                sizes = f"server {pages * 4096 / 1e6:.0f} MB, page {heap:.1f} MB, {nodes} nodes"
                print(f"{minute} min: {sizes}", flush=True)
