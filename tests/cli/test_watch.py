import json
import os
import time
from urllib.request import urlopen

from tests.invented import comments_in, dump_comment, dump_submission
from tests.services.processes import Process, free_port, rejoinder_command
from tests.services.reddit import CLIENT_SECRET, StandInReddit
from tests.services.webhook import webhook_receiver


def test_watch_tags_live_comments_and_status_metrics_and_the_webhook_show_it(run, tmp_path):
    now, port = int(time.time()), free_port()
    insult = dump_comment(
        "a", created_utc=now, body="Can you even read? What a stupid thing to say."
    )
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


def test_what_a_live_command_lacks_is_named(run):
    assert "No subreddit is named" in run("watch").error
    assert "Reddit needs keys" in run("watch", "town").error
    assert "Kafka's address is needed" in run("worker").error
    assert "store is not named" in run("worker", "--kafka", f"127.0.0.1:{free_port()}").error
    assert "is not available" in run("demo", "--kafka", f"127.0.0.1:{free_port()}").error
