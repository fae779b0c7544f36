import secrets

import pytest

import rejoinder
from rejoinder.settings import Settings
from rejoinder.store.writer import Store
from rejoinder_stream.kafka import dead_letters
from rejoinder_stream.kafka.batches import BatchHandler
from rejoinder_stream.kafka.broker import Broker, ConsumerRecord
from rejoinder_stream.kafka.offsets import lag
from rejoinder_stream.kafka.producer import PostProducer
from rejoinder_stream.pipeline.live import LivePipeline
from rejoinder_stream.pipeline.pipeline import Pipeline
from tests.invented import ContextHashTagger, comment, comments_in, submission


@pytest.fixture
def broker(kafka):
    prefix = f"test{secrets.token_hex(4)}"
    with Broker(Settings(kafka=kafka.address, kafka_prefix=prefix, kafka_partitions=1)) as broker:
        broker.ensure_topics()
        yield broker


@pytest.fixture
def store(db):
    with Store(db) as store:
        yield store


@pytest.fixture
def handler(broker, store):
    return BatchHandler(broker, LivePipeline(Pipeline(store, ContextHashTagger()), Settings()))


def publish(broker, posts, fingerprint="f00d"):
    PostProducer(broker, fingerprint).deliver(posts)
    return broker.read(broker.posts_topic, 0, broker.offsets(broker.posts_topic)[0])


POSTS = [submission(), *(comment(f"c{n}") for n in range(1, 9))]


def test_messages_that_the_consumer_skipped_are_read_back(broker, handler, db):
    messages = publish(broker, POSTS)
    handler.handle([messages[2], messages[3], messages[6]])
    assert set(comments_in(db)) == {f"c{n}" for n in range(1, 7)}
    with rejoinder.open(db) as reader:
        assert (lag(broker, reader), reader.status().gaps) == (2, [])


def test_what_retention_took_first_is_a_recorded_gap(broker, handler, db, kafka):
    early = publish(broker, POSTS[:5])
    handler.handle(early[:2])
    kafka.expire(broker)
    late = publish(broker, POSTS[5:])
    handler.handle(late[2:])
    assert set(comments_in(db)) == {"c1", "c5", "c6", "c7", "c8"}
    with rejoinder.open(db) as reader:
        (gap,) = reader.gaps("town")
    assert (gap.started_at.timestamp(), gap.ended_at.timestamp()) == (
        int(early[1].timestamp),
        int(late[0].timestamp),
    )


def test_a_dead_letter_is_tagged_when_it_is_replayed_after_its_cause_is_gone(
    broker, handler, store, db, monkeypatch
):
    messages = publish(broker, POSTS[:2])
    with monkeypatch.context() as older_worker:
        older_worker.setattr("rejoinder_stream.kafka.messages.SCHEMA", 0)
        handler.handle(messages)
    assert comments_in(db) == {}
    with rejoinder.open(db) as reader:
        assert dead_letters.replay(broker, reader, store) == 2
        assert dead_letters.replay(broker, reader, store) == 0
    handler.handle(broker.read(broker.posts_topic, 0, range(2, 4)))
    assert set(comments_in(db)) == {"c1"}


def test_pseudonyms_from_another_secret_stay_out_of_the_store(broker, handler, store, db):
    store.require_secret("f00d")
    handler.handle(publish(broker, POSTS[:2], fingerprint="beef"))
    with rejoinder.open(db) as reader:
        causes = {letter.cause for page in dead_letters.waiting(broker, reader) for letter in page}
    assert causes == {"sent with a REJOINDER_SECRET that is not the store's"}
    assert comments_in(db) == {}


def test_poison_too_large_to_keep_whole_does_not_block_its_partition(broker, handler, db):
    handler.handle([ConsumerRecord(0, 0, 0.0, b"s", b"x" * 5_000_000)])
    with rejoinder.open(db) as reader:
        ((letter,),) = dead_letters.waiting(broker, reader)
    assert letter.cause == "not valid JSON; cut from 5,000,000 bytes"
