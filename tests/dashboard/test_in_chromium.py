"""What only a browser shows: charts, history, cookies, scrolling and narrow screens."""

import re
import socket
import time
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import SlowLine, pick, serving
from tests.dashboard.town import DAY, town
from tests.invented import AsWritten, comment, feed, select, submission


def test_pages_follow_a_collector_and_a_click_on_a_chart_lists_its_comments(page, db, tmp_path):
    feed(db, tagger=AsWritten())
    with serving(tmp_path, "dashboard", "--db", db) as server:
        page.goto(f"{server.url}/trends?width=day")
        expect(page.get_by_text("No comment has been tagged yet")).to_be_visible()
        feed(db, town(), tagger=AsWritten())
        expect(page.get_by_test_id("stVegaLiteChart")).to_have_count(8)

        # A refresh keeps what is half typed, and the place on the page.
        page.get_by_label("What happened").fill("half a th")
        place = page.get_by_label("What happened").bounding_box()
        feed(db, [comment("new", thread="t0", body="0.5 Answer", minute=5)], tagger=AsWritten())
        expect(page.get_by_text("76 comments in 25 threads")).to_be_attached()
        expect(page.get_by_label("What happened")).to_have_value("half a th")
        assert page.get_by_label("What happened").bounding_box() == place

        # A click counts even if a refresh replaces the point between the press and the release.
        chart = page.get_by_test_id("stVegaLiteChart").nth(2)
        point = chart.locator(".mark-symbol.role-mark path").last
        point.hover()
        page.mouse.down()
        page.evaluate("() => { window.pressed = document.querySelector('path:hover') }")
        feed(db, [comment("newer", thread="t1", body="0.5 Answer", minute=5)], tagger=AsWritten())
        page.wait_for_function("!pressed.isConnected")
        page.mouse.up()
        expect(page.locator(".rj-body")).to_have_text(["0.3 Sarcasm"] * 25)


def test_opening_an_address_or_following_a_link_is_one_step_back(page, tmp_path):
    feed("rejoinder.db", town(), tagger=AsWritten())
    with serving(tmp_path, "dashboard") as server:
        # The address may be spelled out before the browser has drawn anything.
        page.route(drawing := "**/static/js/Html.*", lambda _: None)
        with page.expect_request(drawing):
            page.goto(f"{server.url}/search")
        expect(page).to_have_url(re.compile("model=first"))
        assert page.evaluate("history.length") == 2  # with the blank page that a tab opens on
        page.unroute_all()

        page.evaluate("window.isTheSameLoad = true")
        page.get_by_role("link", name="Best").click()
        expect(page.locator(".rj-heading")).to_have_text("The best exchanges")
        page.get_by_role("link", name="Best", exact=True).press("Enter")  # the page in view
        assert page.evaluate("[history.length, window.isTheSameLoad]") == [3, True]


def test_back_returns_to_the_place_in_a_list(page, tmp_path):
    feed("rejoinder.db", town(), tagger=AsWritten())
    with serving(tmp_path, "dashboard") as server:
        page.goto(f"{server.url}/search")
        expect(page).to_have_url(re.compile("model=first"))
        far_down = page.get_by_role("link", name="structure").nth(40)
        far_down.evaluate("link => link.scrollIntoView({block: 'center'})")
        far_down.click()
        expect(page.locator(".rj-said").first).to_be_in_viewport()
        page.go_back()
        expect(far_down).to_be_in_viewport()


def test_a_double_click_on_a_link_presses_nothing_on_the_next_page(page, tmp_path):
    feed("rejoinder.db", town(), tagger=AsWritten())
    with serving(tmp_path, "dashboard") as server:
        page.goto(server.url)
        link = page.get_by_role("link", name="Search")
        link.hover()
        box = link.bounding_box()
        page.evaluate("""() => addEventListener("rejoinder:visit", () => {
            const button = document.body.appendChild(document.createElement("button"));
            button.style = "position: fixed; inset: 0; width: 100%; z-index: 9999999";
            button.onclick = () => (window.presses = (window.presses ?? 0) + 1);
        })""")
        mouse, now = page.context.new_cdp_session(page), time.time()
        for seconds, presses in [(0, None), (0.2, None), (2, 1)]:
            for kind in ("mousePressed", "mouseReleased"):
                at = {"x": box["x"] + 5, "y": box["y"] + 5, "timestamp": now + seconds}
                event = {"type": kind, "button": "left", "clickCount": 1, **at}
                mouse.send("Input.dispatchMouseEvent", event)
            assert page.evaluate("window.presses") == presses


def test_back_undoes_one_step_and_a_reload_keeps_the_name(page, tmp_path):
    quarrel = comment("hot", "s1", "t1", body="0.1 threat", minute=DAY)
    feed("rejoinder.db", [*town(), quarrel], tagger=AsWritten())
    with serving(tmp_path, "dashboard") as server:
        line = SlowLine(page)
        page.goto(server.url)
        page.get_by_role("link", name="Search").click()
        expect(page).to_have_url(re.compile("model=first"))
        pick(page, "Stance", "Off the claim")
        expect(page.get_by_text("No comment matches")).to_be_visible()
        page.go_back()
        expect(page.get_by_text("76 comments, the newest first")).to_be_visible()
        page.go_back()
        expect(page.locator(".rj-card")).to_be_visible()

        # The answer to a choice that arrives after Back changes nothing.
        page.go_forward()
        expect(page.get_by_text("76 comments, the newest first")).to_be_visible()
        with line.holding_answers():
            pick(page, "Stance", "Off the claim")
            line.wait_for(b"No comment matches")
            page.go_back()
        expect(page.locator(".rj-card")).to_be_visible()
        expect(page).to_have_url(f"{server.url}/")
        page.go_forward()
        expect(page.get_by_text("76 comments, the newest first")).to_be_visible()
        page.go_back()
        page.locator(".rj-card").click()

        page.get_by_label("Your name").fill("Zoë; B")
        page.get_by_role("link", name="See the whole branch").click()
        expect(page.get_by_label("Your name")).to_have_count(0)
        page.go_back()
        expect(page.get_by_label("Your name")).to_have_value("Zoë; B")
        page.get_by_role("button", name="Claim").click()
        expect(page.get_by_text("Claimed by Zoë; B")).to_be_visible()
        page.reload()
        expect(page.get_by_label("Your name")).to_have_value("Zoë; B")


def test_a_phone_shows_a_deep_comment_in_view_and_titles_at_full_width(page, tmp_path):
    chain = [
        comment(f"c{n}", f"c{n - 1}" if n else None, body="0.8 Convergence") for n in range(300)
    ]
    feed("rejoinder.db", [submission(), *chain], tagger=AsWritten())
    page.set_viewport_size({"width": 390, "height": 800})
    with serving(tmp_path, "dashboard") as server:
        page.goto(f"{server.url}/thread?thread=s&comment=c255")
        expect(page.locator(".rj-focus")).to_contain_text("255 levels deep")
        expect(page.locator(".rj-focus")).to_be_in_viewport()
        assert page.locator(".rj-focus").bounding_box()["width"] > 300
        page.locator(".rj-replies > summary").first.click()
        expect(page.locator(".rj-focus")).to_be_hidden()

        page.get_by_role("link", name="Best").click()
        title = page.get_by_role("cell", name="Should the town build a bridge?")
        assert title.bounding_box()["width"] > 300


def test_a_rater_on_a_phone_is_shown_the_next_comment(page, tmp_path):
    feed("rejoinder.db", town(), tagger=AsWritten())
    page.set_viewport_size({"width": 390, "height": 600})
    with serving(tmp_path, "dashboard") as server:
        page.goto(f"{server.url}/audit")
        expect(page).to_have_url(re.compile("model=first"))
        page.get_by_label("Your name").fill("Ann")
        page.get_by_label("Your name").press("Enter")
        page.get_by_text("Mocks", exact=True).click()
        page.get_by_role("button", name="Save, and show the next").click()
        expect(page.get_by_text("1 saved and 0 skipped")).to_be_attached()
        expect(page.get_by_text("It answers")).to_be_in_viewport()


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
            expect(page.locator(".rj-body strong")).to_have_text(["b", "b"])
            expect(page.locator(".rj-heading")).to_have_text(text)
            expect(page.locator(".rj-body b, .rj-body img, [src*=bait]")).to_have_count(0)
            page.get_by_role("link", name="structure").press("Enter")
            expect(page.locator(".rj-said").last).to_contain_text("<b>h</b> :red[r] $x$")
            expect(page.locator(".rj-said *")).to_have_count(0)
            assert [url for url in requested if not url.startswith(server.url)] == []
            with socket.socket() as probe:  # it listens on 127.0.0.1 alone
                assert probe.connect_ex(("127.0.0.2", server.port)) != 0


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
        expect(page.locator(".mark-text.role-mark").first).to_have_text("Parking permits approved")
        line = page.get_by_test_id("stVegaLiteChart").first.locator(".mark-line path").first
        assert line.bounding_box()["width"] > 500
        page.get_by_role("link", name="Overview").click()
        page.get_by_role("link", name="Read an alert, and mark it").click()
        expect(page.get_by_text("Branches that need a look")).to_be_visible()
        for blunt in ("I will kill you", "you pathetic moron"):
            expect(page.locator(".rj-card", has_text=blunt)).to_contain_text("Abuse")

    days = "SELECT subreddit, date(hour), sum(hostile * comments) / sum(comments) AS share"
    hostility = select("demo.db", f"{days} FROM hourly_trends GROUP BY 1, 2 ORDER BY 1, 2")
    calm, heated, mixed = ([day["share"] for day in hostility[n : n + 4]] for n in (0, 4, 8))
    assert max(calm) < min(heated)
    assert mixed[2] > 2 * max(mixed[:2])  # the day of the permits


def test_a_password_guards_every_page_and_is_needed_beyond_loopback(
    browser, tmp_path, run, monkeypatch
):
    feed("rejoinder.db", town(), tagger=AsWritten())
    assert "REJOINDER_DASHBOARD_PASSWORD" in run("dashboard", "--host", "127.0.0.2").error
    monkeypatch.setenv("REJOINDER_DASHBOARD_PASSWORD", "an invented pässword")
    with serving(tmp_path, "dashboard") as server:
        assert urlopen(f"{server.url}/_stcore/health").status == 200
        with pytest.raises(HTTPError, match="401"):
            urlopen(f"{server.url}/search")

        def open_with(password):
            page = browser.new_context(
                http_credentials={"username": "", "password": password}
            ).new_page()
            return page, page.goto(f"{server.url}/trends").status

        stranger, status = open_with("a guess")
        stranger.goto(f"{server.url}/_stcore/health")
        opens = """url => new Promise(done => Object.assign(new WebSocket(url), {
            onopen: () => done(true), onerror: () => done(false)}))"""
        assert (status, stranger.evaluate(opens, f"ws{server.url[4:]}/_stcore/stream")) == (
            401,
            False,
        )
        member, _ = open_with("an invented pässword")
        expect(member.get_by_text("75 comments in 25 threads")).to_be_visible()
