import re
import socket
from datetime import timedelta
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from rejoinder.domain.post import Gap
from rejoinder.store.writer import Store
from tests.dashboard.browsing import pick, serving
from tests.invented import START, comment, feed, select, submission


def test_trends_fill_in_by_themselves_and_lead_to_the_thread(page, db, tmp_path):
    feed(db)
    with serving(tmp_path, "dashboard", "--db", db) as server:
        page.goto(server.url)
        expect(page.get_by_text("No comment has been tagged yet")).to_be_visible()

        feed(db, [comment("a")])
        expect(page.get_by_text("No comment here has a known parent")).to_be_visible()
        pick(page, "Share of comments with a tag", "Sarcastic")

        feed(db, [submission(), comment("b", "a", minute=70), comment("c", "b", minute=300)])
        expect(page.get_by_text("3 comments in 1 thread")).to_be_visible()
        expect(page.get_by_text("Hollow points (3 of 3) have no interval")).to_be_visible()
        expect(page.get_by_text("Sneers, talks down")).to_be_visible()
        expect(page.get_by_test_id("stVegaLiteChart")).to_have_count(7)

        with Store(db) as store, store.transaction() as transaction:
            hour = START + timedelta(hours=1)
            transaction.health.note_gaps([Gap("town", START, hour, "invented")])
        expect(page.get_by_text("01 Mar 2024 12:00 to 01 Mar 2024 13:00 (UTC)")).to_be_visible()

        # By the keyboard: the warning above has just moved the link, and a click could miss it.
        page.get_by_role("link", name="Should the town build a bridge?").first.press("Enter")
        expect(page.locator(".rj-body")).to_have_text([f"The words of {name}." for name in "abc"])
        expect(page.locator(".rj-row").last.locator(".rj-rail")).to_have_count(2)
        expect(page.locator(".rj-tag").first).to_have_text(
            re.compile("Argues back|Sarcastic|Offers")
        )

        feed(db, [comment("b", "a", body=None, author=None)])
        expect(page.locator(".rj-body").nth(1)).to_have_text("Deleted")

        expect(page.get_by_text("about the claim")).to_have_count(0)
        earlier = [comment(f"e{n}", minute=0, body=f"> Quoted\n\nSaid {n}.") for n in range(7)]
        feed(db, [*earlier, comment("de", minute=0, body="Auf Deutsch.")])
        expect(page.get_by_text("The 10 comments about the claim")).to_be_visible()
        expect(page.locator(".mark-rect path").first).to_be_visible()
        expect(page.locator(".rj-quote")).to_have_text(["Quoted"] * 7)
        expect(page.get_by_text("a language that the model lacks (de)")).to_be_visible()
        page.get_by_role("link", name="structure").last.press("Enter")
        expect(page.locator(".rj-said")).to_have_text(["The", "words of c."])
        expect(page.locator(".rj-join")).to_have_text("elaboration")
        expect(page.locator(".rj-unit .rj-stance")).to_have_text(["For", "Against"])


def test_markup_in_a_comment_title_or_name_stays_text(page, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as bait:
        address = f"http://127.0.0.1:{bait.getsockname()[1]}/bait"
        text = f"**b** [l]({address}) ![i]({address}) <img src={address}> <b>h</b> :red[r] $x$"
        where = {"subreddit": "<b>**town**"}
        feed(
            "rejoinder.db",
            [submission(title=text, body=text, **where), comment("a", body=text, **where)],
        )

        with serving(tmp_path, "dashboard") as server:
            requested = []
            page.on("request", lambda request: requested.append(request.url))
            page.goto(f"{server.url}/trends")
            expect(page.locator(".rj-heading")).to_have_text("<b>**town**")
            expect(page.locator(".rj-table a")).to_have_text(text)
            page.locator(".rj-table a").click()
            expect(page.locator(".rj-body")).to_have_text([text, text])
            expect(page.locator(".rj-heading")).to_have_text(text)
            expect(page.locator(".rj-body *, [href*=bait], [src*=bait]")).to_have_count(0)
            page.get_by_role("link", name="structure").press("Enter")
            expect(page.locator(".rj-said").last).to_contain_text("<b>h</b> :red[r] $x$")
            expect(page.locator(".rj-said *")).to_have_count(0)
            assert [url for url in requested if not url.startswith(server.url)] == []
            with socket.socket() as probe:  # it listens on 127.0.0.1 alone
                assert probe.connect_ex(("127.0.0.2", server.port)) != 0


def test_a_branch_5000_deep_is_shown_a_page_at_a_time(page, tmp_path):
    feed("rejoinder.db", [comment(f"c{n}", f"c{n - 1}" if n else None) for n in range(5000)])
    with serving(tmp_path, "dashboard") as server:
        page.goto(f"{server.url}/thread?from=4801")
        expect(page.locator(".rj-post")).to_have_count(200)
        expect(page.locator(".rj-post").last).to_contain_text("4,999 levels deep")


def test_the_demo_streams_three_communities_that_differ_behind_the_password(
    browser, tmp_path, monkeypatch
):
    monkeypatch.setenv("REJOINDER_DASHBOARD_PASSWORD", password := "an invented password")
    login = {"username": "", "password": password}
    page = browser.new_page(http_credentials=login, viewport={"width": 1280, "height": 1500})
    page.set_default_timeout(60_000)
    with serving(tmp_path, "demo", "--no-browser", "--speed", 10**6, "--db", "demo.db") as server:
        server.wait_for(lambda: "The demo is complete" in server.output())
        with pytest.raises(HTTPError, match="401"):
            urlopen(f"{server.url}/trends")
        page.goto(f"{server.url}/trends")
        pick(page, "Community", "DemoTownHall")
        expect(page.locator(".rj-heading")).to_have_text("DemoTownHall")
        expect(page.get_by_text("Shading is a 95% interval")).to_be_visible()
        expect(page.get_by_text("Hollow points")).to_have_count(0)
        line = page.get_by_test_id("stVegaLiteChart").first.locator(".mark-line path").first
        assert line.bounding_box()["width"] > 500
        page.get_by_role("link", name="Thread", exact=True).click()
        expect(page.get_by_text("DemoTownHall · 7 tagged comments")).to_be_visible()

    hostility = "SELECT subreddit FROM hourly_trends GROUP BY 1 ORDER BY sum(hostile * comments)"
    ranked = [row["subreddit"] for row in select("demo.db", hostility)]
    assert ranked == ["DemoAllotment", "DemoTownHall", "DemoDerbyDay"]
