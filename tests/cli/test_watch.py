import json
import os
import subprocess
import time
from urllib.request import urlopen

from tests.invented import comments_in, dump_comment, dump_submission, ndjson
from tests.services.lemmy import StandInLemmy
from tests.services.processes import Process, free_port, rejoinder_command
from tests.services.reddit import CLIENT_SECRET, StandInReddit
from tests.services.webhook import webhook_receiver

INSULT = "Can you even read? What a stupid thing to say."


def test_watch_tags_live_comments_and_status_metrics_and_the_webhook_show_it(run, tmp_path):
    now, port = int(time.time()), free_port()
    insult = dump_comment("a", created_utc=now, body=INSULT)
    with StandInReddit() as reddit, webhook_receiver() as receiver:
        reddit.post([dump_submission(created_utc=now), insult])
        receiver.statuses.append(503)
        settings = reddit.settings | {"webhook_url": receiver.url, "alert_threshold": "0.3"}
        keys = {f"REJOINDER_{name.upper()}": value for name, value in settings.items()}
        command = rejoinder_command("watch", "r/Town", "--metrics-port", port)
        with Process(command, tmp_path / "watch.log", env=os.environ | keys) as watch:
            watch.wait_for(lambda: "Watching r/town" in watch.output())
            watch.wait_for(lambda: comments_in("rejoinder.db"))
            watch.wait_for(
                lambda: json.loads(run("status", "--json").out)["subreddits"][0]["polled_at"]
            )
            watch.wait_for(lambda: receiver.taken)
            metrics = urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()
            assert watch.stop() == 0
    assert CLIENT_SECRET not in watch.output()
    assert receiver.url not in watch.output()
    assert [message["comment_id"] for message in receiver.taken] == ["a"]

    version = comments_in("rejoinder.db")["a"]["model_version"]
    assert f"Model: {version}" in run("status").out
    samples = dict(line.rsplit(" ", 1) for line in metrics.splitlines() if line[0] != "#")
    assert float(samples['rejoinder_last_comment_timestamp_seconds{subreddit="town"}']) == now
    assert samples[f'rejoinder_model_info{{version="{version}"}}'] == "1.0"
    assert samples["rejoinder_latency_seconds_count"] == "2.0"


def test_watch_follows_a_lemmy_with_no_key_and_its_alert_links_to_the_comment(tmp_path):
    with StandInLemmy() as lemmy, webhook_receiver() as receiver:
        calm = lemmy.say("It would pay for itself in ten years.", lemmy.open(ago=60))
        settings = {"REJOINDER_WEBHOOK_URL": receiver.url, "REJOINDER_ALERT_THRESHOLD": "0.3"}
        command = rejoinder_command("watch", lemmy.address)
        with Process(command, tmp_path / "watch.log", env=os.environ | settings) as watch:
            watch.wait_for(lambda: f"Watching {lemmy.address}" in watch.output())
            insult = lemmy.say(INSULT, calm)
            watch.wait_for(lambda: receiver.taken and len(comments_in("rejoinder.db")) == 2)
            assert watch.stop() == 0
    assert [message["url"] for message in receiver.taken] == [lemmy.link(insult)]
    assert {row["subreddit"] for row in comments_in("rejoinder.db").values()} == {
        f"town@{lemmy.host}"
    }


def test_watch_reads_standard_input_to_its_end_and_sends_the_last_alert():
    link = "http://127.0.0.1/7#12"
    lines = [{"id": 12, "thread_id": 7, "community": "town", "text": INSULT, "url": link}]
    with webhook_receiver() as receiver:
        settings = {"REJOINDER_WEBHOOK_URL": receiver.url, "REJOINDER_ALERT_THRESHOLD": "0.3"}
        command = rejoinder_command("watch", "-", "--site", "board.example")
        out = subprocess.check_output(command, input=ndjson(lines), env=os.environ | settings)
    assert out.startswith(b"Read 1 comment and 0 submissions: 1 tagged, 0 skipped, 0 rejected.")
    assert [message["url"] for message in receiver.taken] == [link]
    assert list(comments_in("rejoinder.db")) == ["12@board.example"]


def test_what_a_live_command_lacks_is_named(run):
    assert "No subreddit or forum is named" in run("watch").error
    assert "Reddit needs keys" in run("watch", "town").error
    assert "Kafka's address is needed" in run("worker").error
    assert "store is not named" in run("worker", "--kafka", f"127.0.0.1:{free_port()}").error
    assert "is not available" in run("demo", "--kafka", f"127.0.0.1:{free_port()}").error
