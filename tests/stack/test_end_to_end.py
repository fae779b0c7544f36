"""Stand-in Reddit → PRAW → Kafka → Faust → Triton → PostgreSQL, with faults as comments flow."""

import json
import signal
from pathlib import Path
from urllib.request import urlopen

import psycopg
import pytest
from playwright.sync_api import expect

from rejoinder_stream.kafka.broker import Broker, ProducerRecord
from rejoinder_stream.kafka.producer import PostProducer
from rejoinder_stream.sources.files.discovery import find_sources
from rejoinder_stream.sources.source import Selection
from tests.invented import (
    PSEUDONYMS,
    all_views,
    comments_in,
    dump_discussions,
    select,
    write_dump,
)
from tests.services.processes import free_port, wait_until
from tests.services.town import Town

FAULTY = Path(__file__).with_name("faulty_worker.py")


@pytest.fixture
def town(stack):
    return Town(stack)


def wait_for_line(process, text):
    process.wait_for(lambda: text in process.output())


def test_the_stack_gives_the_embedded_rows_from_reddit_to_the_dashboard(stack, town, page):
    town.say(30, listed=False)  # older than the listing: these come only when a worker asks
    old, town.posted = town.posted[12:], town.posted[:12]
    town.say(80)
    by_name = {f"t1_{record['id']}": record for record in old}
    for record in town.posted:  # grows as it goes, to take in every ancestor
        if parent := by_name.pop(record.get("parent_id"), None):
            town.posted.append(parent)
    assert len(by_name) < 30

    port = free_port()
    workers = stack.start_workers(2)
    ingestor = stack.start("ingest", "town", "misspelt", "--metrics-port", port)
    town.wait_until_tagged()
    town.say(600)  # between two polls
    town.wait_until_tagged()
    town.assert_rows_equal_the_embedded_run()
    tagged = len(town.posted) - 12

    page.goto(f"{stack.start_dashboard()}/trends")
    expect(page.get_by_text(f"{tagged} comments in 12 threads")).to_be_visible()
    with psycopg.connect(stack.reader_db, autocommit=True) as researcher:
        researcher.execute("SET default_transaction_read_only = off")
        for write in ("DELETE FROM taggings", "CREATE TABLE mine (x int)"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                researcher.execute(write)

    def both_have_worked():
        status = json.loads(stack.run("status", "--json"))
        is_idle = status["kafka_lag"] == 0
        return (
            is_idle and sum(w["latency_p95"] is not None for w in status["workers"]) == 2 and status
        )

    misspelt, followed = wait_until(both_have_worked)["subreddits"]
    assert (followed["tagged"], followed["problem"]) == (tagged, None)
    assert "does not exist" in misspelt["problem"]
    assert "Kafka lag: " in stack.run("status")
    metrics = urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()
    assert f'rejoinder_tagged_comments{{subreddit="town"}} {tagged}.0' in metrics
    assert "\nrejoinder_kafka_lag " in metrics

    for process in (ingestor, *workers):
        process.child.terminate()
    for process in (ingestor, *workers):
        assert process.child.wait(30) == 0
        assert "Traceback" not in process.output()


def test_workers_that_fail_die_and_join_lose_nothing_and_count_nothing_twice(stack, town):
    stack.start("ingest", "town")
    with town.talking():
        # The very first batch, with nothing committed before it.
        buggy = stack.start("worker", script=[FAULTY, "a bug"])
        assert (buggy.child.wait(120), "in crash" in buggy.output()) == (1, True)
        for moment in ("before it commits posts", "before it commits tags", "after its commit"):
            doomed = stack.start("worker", script=[FAULTY, f"killed {moment}"])
            assert doomed.child.wait(120) == -signal.SIGKILL
        stumbling = stack.start("worker", script=[FAULTY, "each batch fails once"])

    town.say(1)
    town.wait_until_tagged()
    assert "A batch of 1 failed on purpose" in stumbling.output()

    with town.talking():
        stack.start_workers(1)
    with town.talking():
        assert stumbling.stop() == 0
    town.assert_rows_equal_the_embedded_run()


def test_restarts_of_triton_postgresql_and_the_ingestor_are_waited_out(stack, town):
    ingestor = stack.start("ingest", "town")
    workers = stack.start_workers(2)
    with town.talking():
        town.say(20)

    with town.talking():
        stack.triton.stop()
        wait_for_line(workers[0], "Triton at")
        stack.triton.start().wait_until_ready()
    with town.talking():
        stack.postgres.stop()
        wait_for_line(workers[1], "The store")
        wait_for_line(ingestor, "Polling goes on")
        stack.postgres.start()
    with town.talking():
        ingestor.kill()
        town.say(150)
        ingestor.start()
    assert all(process.is_running() for process in (ingestor, *workers))
    town.assert_rows_equal_the_embedded_run()


def test_a_broker_that_is_killed_and_restarted_is_waited_out(stack, town, kafka):
    processes = [stack.start("ingest", "town"), *stack.start_workers(2)]
    with town.talking():
        town.say(20)
    with town.talking():
        kafka.kill()
        try:
            wait_for_line(processes[0], "Kafka ")
        finally:
            kafka.start()
    assert all(process.is_running() for process in processes)
    town.assert_rows_equal_the_embedded_run()


def test_a_worker_logs_in_with_sasl_and_records_what_retention_took_while_it_was_away(
    stack, kafka, tmp_path
):
    login = kafka.secured("SASL_PLAINTEXT")
    stack.environment |= {f"REJOINDER_{name.upper()}": value for name, value in login.items()}
    records = dump_discussions(30, threads=1)

    def publish(part):
        stack.run("replay", write_dump(tmp_path / "RC.ndjson", part), "--kafka", login["kafka"])

    publish(records[:11])
    (worker,) = stack.start_workers(1)
    worker.wait_for(lambda: len(comments_in(stack.db)) == 10)
    assert worker.stop() == 0
    publish(records[11:21])
    with Broker(stack.settings) as broker:
        kafka.expire(broker)

    worker.start()  # and no message follows the lost ones
    (gap,) = worker.wait_for(lambda: select(stack.db, "SELECT cause FROM gaps"))
    assert "retention overtook" in gap["cause"]
    publish(records[21:])
    worker.wait_for(lambda: len(select(stack.db, "SELECT name FROM posts")) == 21)
    assert len(select(stack.db, "SELECT cause FROM gaps")) == 1


def test_a_store_restored_from_a_backup_is_refilled_with_no_new_message(stack, tmp_path):
    dump = write_dump(tmp_path / "RC.ndjson", dump_discussions(20))
    stack.run("replay", dump, "--kafka", stack.kafka.address)
    (worker,) = stack.start_workers(1)
    with Broker(stack.settings) as broker:
        worker.wait_for(lambda: broker.backlog() == 0)
    worker.stop()
    restored = stack.postgres.new_database()
    stack.run("migrate", "--db", restored)
    stack.start("worker", "--db", restored).wait_for(lambda: len(comments_in(restored)) == 20)


def test_poison_costs_only_itself_and_a_dump_can_feed_the_stack(stack, run, tmp_path):
    poison = [b"\xff\xfe", b'{"schema": 1}', b'{"schema": 99}', None]
    with Broker(stack.settings) as broker:
        broker.ensure_topics()
        broker.publish(broker.posts_topic, [ProducerRecord(b"s0", value) for value in poison])
    dump = write_dump(tmp_path / "RC.ndjson", [*dump_discussions(60), b"{cut"])
    assert "60 published" in stack.run("replay", dump, "--kafka", stack.kafka.address)
    stack.start_workers(1)

    def count(table):
        return select(stack.db, f"SELECT count(*) FROM {table}")[0]["count"]

    wait_until(lambda: (count("tagged_comments"), count("rejected")) == (60, 5))
    embedded = stack.postgres.new_database()
    run("replay", dump, "--db", embedded)
    assert all_views(stack.db) == all_views(embedded)

    letters = json.loads(stack.run("dead-letters", "--json"))
    assert [letter["cause"][:9] for letter in letters] == [
        "not valid",
        "not a Rej",
        "schema 99",
        "not valid",
    ]
    assert stack.run("dead-letters", "--replay") == "Replayed 4 dead letters.\n"
    wait_until(lambda: count("rejected") == 9)
    assert stack.run("dead-letters").count("offset") == 4


def test_a_worker_that_cannot_join_its_group_says_so_and_ends(stack):
    worker = stack.start("worker", script=[FAULTY, "never joins"])
    assert worker.child.wait(120) == 1
    assert "could not join the group" in worker.output()


def test_a_dump_waits_for_the_workers_so_that_retention_cannot_overtake_them(
    stack, tmp_path, monkeypatch
):
    monkeypatch.setattr("rejoinder_stream.kafka.producer.MAX_BACKLOG", 100)
    sources = find_sources([write_dump(tmp_path / "RC.ndjson", dump_discussions(300))], PSEUDONYMS)
    published_at_each_wait = []

    def on_progress(task, _):
        if task.startswith("Waiting"):
            published_at_each_wait.append(producer.stats.comments)
            if not stack.processes:
                stack.start_workers(1)

    with Broker(stack.settings) as broker:
        broker.ensure_topics()
        producer = PostProducer(broker, PSEUDONYMS.fingerprint)
        producer.replay(sources, Selection(), None, on_progress)
    assert published_at_each_wait[0] < producer.stats.comments == 300
