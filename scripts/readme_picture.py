"""Takes the README's picture: uv run scripts/readme_picture.py STORE [ADDRESS]

The address is a page of the dashboard, such as "trends?subreddit=NAME" or "thread?thread=ID".
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.dashboard.browsing import serving

PICTURE = Path(__file__).parents[1] / "docs" / "trends.png"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("address", nargs="?", default="trends")
    parser.add_argument("--out", type=Path, default=PICTURE)
    parser.add_argument("--height", type=int, default=1170)
    asked = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder), "dashboard", "--db", asked.store) as server,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": asked.height})
        page.set_default_timeout(120_000)
        page.goto(f"{server.url}/{asked.address}")
        page.wait_for_selector(".rj-menu")
        page.wait_for_selector("[data-test-script-state=notRunning]")
        for chart in page.get_by_test_id("stVegaLiteChart").all():
            chart.locator("svg").first.wait_for(state="attached")
        page.wait_for_timeout(1500)  # for the charts to take their width
        page.screenshot(path=asked.out)
        browser.close()
    print(f"Wrote {asked.out}.")
