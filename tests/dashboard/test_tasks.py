"""What a moderator and a researcher come to do, in Chromium, on both databases."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from rejoinder.store.health import Heartbeat, Watch
from rejoinder.store.writer import Store
from tests.dashboard.browsing import pick, serving, visit
from tests.invented import AsWritten, comment, feed, submission

MARKUP = "<b>bold</b> **bold** :red[x]"
DAY = 24 * 60


def town():
    """Two days of 25 threads: answers on the first, sarcasm on the second."""
    posts = []
    for n in range(25):
        t = {"thread": f"t{n}"}
        posts += [
            submission(f"t{n}", f"Proposal {n}"),
            comment(f"q{n}", body=f"0.9 CriticalQuestion why{n}x", **t),
            comment(f"a{n}", f"q{n}", body="0.7 Answer", minute=2, **t),
            comment(f"s{n}", body="0.3 Sarcasm", minute=DAY, **t),
        ]
    return [
        *posts,
        comment("thanks", "a1", "t1", minute=3, body="0.8 Convergence"),
        comment("removed", thread="t2", minute=DAY, body=None, is_removed=True),
    ]


def text(page, words):
    return expect(page.get_by_text(words).first)


def test_a_moderator_finds_reads_and_settles_an_alert(page, db, tmp_path):
    field = {"thread": "f", "subreddit": "field"}
    quarrels = [
        submission("f", MARKUP, subreddit="field"),
        comment("top", body="0.8 Answer", minute=DAY, **field),
        comment("turn", "top", body="0.2 Ridicule !", minute=DAY + 1, **field),
        comment("worse", "turn", body="0.1 Complaint Aggressive !!!", minute=DAY + 2, **field),
        comment("mild", "s3", "t3", body="0.2 Sarcasm !", minute=DAY + 3),
        comment("past", "q4", "t4", body="0.2 Sarcasm !", minute=4),
    ]
    feed(db, [*town(), *quarrels], tagger=AsWritten())
    with serving(tmp_path, "dashboard", "--db", db) as server:
        page.goto(server.url)
        expect(page.locator(".rj-title")).to_have_text([f"1. {MARKUP}", "2. Proposal 3"])
        expect(page.locator(".rj-excerpt").first).to_have_text("0.1 Complaint Aggressive !!!")
        page.get_by_role("link", name="Open", exact=True).first.click()
        expect(page.locator(".rj-flag")).to_have_text(
            ["Turning point (risk 0.97): mocks", "Risky (risk 0.99): accuses, aggressive"]
        )
        expect(page.locator(".rj-body")).to_have_count(3)
        expect(page.get_by_role("link", name="Open the comment")).to_have_attribute(
            "href", "https://www.reddit.com/r/field/comments/f/_/worse/?context=3"
        )
        page.get_by_label("Your name").fill("<i>Ann</i>")
        page.get_by_role("button", name="Claim").click()
        text(page, "Claimed by <i>Ann</i>").to_be_visible()
        page.get_by_label("Note").fill(MARKUP)
        page.get_by_role("button", name="Handled").click()
        expect(page.locator(".rj-table td").last).to_have_text(MARKUP)

        feed(db, tagger=AsWritten("second"))
        page.goto(f"{server.url}/alerts")
        expect(page.locator(".rj-title")).to_have_text(["1. Proposal 3"])
        pick(page, "Show", "Expired")
        expect(page.locator(".rj-title")).to_have_text(["1. Proposal 4"])

        visit(page, "Back-test")
        text(page, "3 alerts on 81 comments. That is 3.0 a day").to_be_visible()
        for _ in range(3):
            page.get_by_role("slider").press("ArrowRight")
        text(page, "1 alert on 81 comments").to_be_visible()
        expect(page).to_have_url(re.compile("threshold=0.98"))

        visit(page, "Best")
        page.get_by_role("link", name="Proposal 1", exact=True).press("Enter")
        expect(page.locator(".rj-body")).to_have_text(
            ["0.9 CriticalQuestion why1x", "0.7 Answer", "0.8 Convergence"]
        )

        expect(page.locator(".rj-banner")).to_have_count(0)
        now = datetime.now(UTC)
        with Store(db) as store, store.transaction() as transaction:
            watches = [
                Watch("town", now, None),
                Watch("field", None, "Banned."),
            ]
            transaction.health.note_watches(watches)
            transaction.health.note_heartbeat(Heartbeat("worker", now, 0.5, None))
        expect(page.locator(".rj-banner")).to_contain_text("Nothing is being collected from field.")
        page.get_by_role("link", name="See why").press("Enter")
        expect(page.get_by_role("row", name="town")).to_contain_text("Quiet")
        expect(page.get_by_role("row", name="field")).to_contain_text("Banned.")


def test_a_moderator_reads_abuse_in_its_chain_and_sets_the_threshold(page, tmp_path):
    db = str(tmp_path / "store.db")
    tagger = AsWritten()
    tagger.card = replace(tagger.card, move_weights={"Answer": 0.8, "Sarcasm": -0.5})
    quarrels = [
        comment("first", "s1", "t1", body="0.1 Positive hate", minute=DAY + 1),
        comment("worst", "s1", "t1", body="0.1 Sarcasm Answer threat", minute=DAY + 2),
        comment("mild", "s3", "t3", body="0.2 Sarcasm !", minute=DAY + 3),
    ]
    feed(db, [*town(), *quarrels], tagger=tagger)
    with serving(tmp_path, "dashboard", "--db", db) as server:
        page.goto(server.url)
        expect(page.locator(".rj-kind")).to_have_text(["Abuse: threat", "Heating up"])
        page.get_by_role("link", name="Open", exact=True).first.click()
        flagged = page.locator(".rj-post", has=page.locator(".rj-flag"))
        expect(flagged.locator(".rj-body")).to_have_text("0.1 Sarcasm Answer threat")
        expect(page.locator(".rj-post .rj-kind")).to_have_text(["Abuse: threat", "Abuse: hate"])
        flagged.get_by_text("Responsiveness").click()
        why = "It adds little. Raised by: answers a question. Lowered by: sarcastic."
        expect(flagged.get_by_text(why)).to_be_visible()
        page.get_by_role("button", name="Handled").click()
        text(page, "Handled · ").to_be_visible()

        page.goto(f"{server.url}/backtest?threshold=0.98")
        judged = page.get_by_role("row", name="Abuse", exact=False).first.get_by_role("cell")
        expect(judged).to_have_text(["Abuse", "1", "1", "0", "0", "0"])
        page.get_by_role("button", name="Use 0.98 from now on").click()
        text(page, "0.98 is in use").to_be_visible()

        page.goto(f"{server.url}/trends?width=day")
        text(page, "Of 79 comments checked").to_contain_text("attack: 0; hate: 1; threat: 1")
        abuse = page.get_by_test_id("stVegaLiteChart").nth(2)
        abuse.locator(".mark-symbol.role-mark path").last.click()
        expect(page.locator(".rj-kind")).to_have_text(["Abuse: threat", "Abuse: hate"])


def test_a_researcher_marks_compares_drills_down_and_audits(page, db, tmp_path):
    feed(db, town(), tagger=AsWritten())
    with serving(tmp_path, "dashboard", "--db", db) as server:
        page.goto(f"{server.url}/?tag=Sarcasm&width=day")
        text(page, "⚠ Weak. Precision 50%, recall 25%, on 40 examples").to_be_visible()
        text(page, "1 comment, by when they were written").to_be_visible()
        page.get_by_test_id("stDateInput").get_by_role("spinbutton").first.click()
        page.keyboard.type("20240302")
        page.keyboard.press("Escape")
        page.get_by_label("What happened").fill(MARKUP)
        page.get_by_role("button", name="Mark", exact=True).click()
        expect(page.locator(".mark-text.role-mark").first).to_have_text(MARKUP)

        # A refresh keeps what is half typed, and the place on the page.
        page.set_viewport_size({"width": 1280, "height": 700})
        page.get_by_label("What happened").fill("half a th")
        place = page.get_by_label("What happened").bounding_box()
        feed(db, [comment("new", thread="t0", body="0.5 Answer", minute=5)], tagger=AsWritten())
        text(page, "77 comments in 25 threads").to_be_attached()
        expect(page.get_by_label("What happened")).to_have_value("half a th")
        assert page.get_by_label("What happened").bounding_box() == place
        page.set_viewport_size({"width": 1280, "height": 1500})

        hostile = page.get_by_test_id("stVegaLiteChart").nth(3)
        hostile.locator(".mark-symbol.role-mark path").last.click()
        text(page, "Matches 1 to 25.").to_be_visible()
        expect(page.locator(".rj-body")).to_have_text(["0.3 Sarcasm"] * 25)

        visit(page, "Compare")
        expect(page.get_by_role("row", name="Hostile tone")).to_contain_text("+100.0%")
        expect(page.get_by_role("row", name="Hostile tone")).to_contain_text(
            re.compile(r"\+9\d\.\d% to \+100")
        )

        page.goto(f"{server.url}/moves")
        page.locator(".mark-rect.role-mark path").first.click()
        expect(page.locator(".rj-body")).to_have_text(["0.7 Answer"] * 25)
        page.goto(f"{server.url}/search?period=dates&before=2024-03-02")
        page.get_by_label("Text", exact=True).fill("WHY7X")
        page.keyboard.press("Enter")
        expect(page.locator(".rj-body")).to_have_text(["0.9 CriticalQuestion why7x"])
        expect(page).to_have_url(re.compile("text=WHY7X"))

        visit(page, "Audit")
        page.get_by_label("Your name").fill("Ann")
        page.keyboard.press("Enter")
        pick(page, "Its tags", "Sarcastic")
        page.keyboard.press("Escape")
        expect(page.locator(".rj-tag, .rj-meter, .rj-stance")).to_have_count(0)
        page.get_by_text("3: engages").click()
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("radio").first).not_to_be_checked()
        pick(page, "Show", "Agreement")
        text(page, "1 rating by 1 rater").to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the labels").click()
        assert download.value.path().read_text().splitlines()[1].endswith(",Sarcasm,,3,1")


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
        text(open_with("an invented pässword")[0], "76 comments in 25 threads").to_be_visible()
