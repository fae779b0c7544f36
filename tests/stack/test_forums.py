"""A stand-in Lemmy beside a subreddit → Kafka → Faust → Triton → PostgreSQL → webhook and page."""

import json

from playwright.sync_api import expect

from tests.invented import comments_in
from tests.services.lemmy import StandInLemmy
from tests.services.processes import wait_until
from tests.services.webhook import webhook_receiver

INSULT = "Can you even read? What a stupid thing to say."


def test_ingest_follows_a_lemmy_beside_a_subreddit_and_each_alert_links_to_its_comment(stack, page):
    with StandInLemmy() as lemmy, webhook_receiver() as receiver:
        stack.environment |= {
            "REJOINDER_SUBREDDITS": f"town, {lemmy.address}",
            "REJOINDER_WEBHOOK_URL": receiver.url,
            "REJOINDER_ALERT_THRESHOLD": "0.3",
        }
        # Both forums number their posts from 1, and both communities are called town.
        links = []
        for forum in (lemmy, stack.reddit):
            calm = forum.say("It would pay for itself in ten years.", forum.open(ago=60))
            links.append(forum.link(forum.say(INSULT, calm)))
        stack.start("ingest")
        stack.start_workers(1)
        wait_until(lambda: len(receiver.taken) == 2)

    assert {message["url"] for message in receiver.taken} == set(links)
    assert set(comments_in(stack.db)) == {"2", "3", f"2@{lemmy.host}", f"3@{lemmy.host}"}
    followed = json.loads(stack.run("status", "--json"))["subreddits"]
    assert {each["subreddit"]: each["tagged"] for each in followed} == {
        "town": 2,
        f"town@{lemmy.host}": 2,
    }

    page.goto(f"{stack.start_dashboard()}/alert?branch=2@{lemmy.host}")
    expect(page.locator(f'a[href="{links[0]}"]').first).to_be_visible()
