"""Topics, TLS and SASL."""

import secrets

import pytest
from faust.transport.drivers.aiokafka import credentials_to_aiokafka_auth

from rejoinder.errors import OutageError, RejoinderError
from rejoinder.settings import Settings
from rejoinder_stream.kafka.app import faust_credentials
from rejoinder_stream.kafka.broker import Broker, ProducerRecord
from rejoinder_stream.kafka.security import Security


@pytest.fixture
def connect(kafka):
    own = {
        "kafka": kafka.address,
        "kafka_prefix": f"t{secrets.token_hex(4)}",
        "kafka_partitions": 1,
    }
    return lambda **settings: Broker(Settings(**own | settings))


def test_topics_are_created_once_with_the_stated_partitions_and_retention(kafka, connect):
    for partitions in (5, 9):
        with connect(kafka_partitions=partitions, kafka_retention_hours=3) as broker:
            broker.ensure_topics()
            assert broker.backlog() == 0
    for topic, expected in ((broker.posts_topic, 5), (broker.dead_letter_topic, 1)):
        partitions, settings = kafka.describe(topic)
        assert partitions == expected
        assert (settings["retention.ms"], settings["segment.ms"]) == ("10800000", "3600000")


def test_more_replicas_than_brokers_are_refused(connect):
    with connect(kafka_replicas=3) as broker, pytest.raises(RejoinderError, match="_REPLICAS"):
        broker.ensure_topics()


def test_a_missing_topic_is_told_from_a_missing_broker(connect):
    with connect() as broker, pytest.raises(OutageError, match="lacks the topics"):
        broker.backlog()


def test_a_message_that_the_broker_will_never_take_is_not_retried(connect):
    with connect() as broker:
        broker.ensure_topics()
        with pytest.raises(RejoinderError, match=r"max\.message\.bytes"):
            broker.publish(broker.posts_topic, [ProducerRecord(b"", secrets.token_bytes(2**21))])


@pytest.mark.parametrize(
    "listener",
    ["SSL", "SASL_SSL PLAIN", "SASL_PLAINTEXT SCRAM-SHA-256", "SASL_PLAINTEXT SCRAM-SHA-512"],
)
def test_each_kind_of_security_carries_messages(kafka, connect, listener):
    with connect(**kafka.secured(*listener.split())) as broker:
        broker.ensure_topics()
        broker.publish(broker.posts_topic, [ProducerRecord(b"key", b"value")])
        assert [m.value for m in broker.read(broker.posts_topic, 0, range(1))] == [b"value"]


@pytest.mark.parametrize(
    ("listener", "mistake", "remedy"),
    [
        ("SASL_PLAINTEXT", {"kafka_password": "hunter2"}, "_PASSWORD"),
        ("SASL_SSL", {"kafka_sasl_mechanism": "SCRAM-SHA-256"}, "_SASL_MECHANISM"),
        ("SSL", {"kafka_ca_file": None}, "_CA_FILE"),
        ("PLAINTEXT", {}, "has no SASL"),
    ],
)
def test_wrong_security_settings_are_named_and_not_waited_out(
    kafka, connect, listener, mistake, remedy
):
    with (
        connect(**kafka.secured(listener) | mistake) as broker,
        pytest.raises(RejoinderError, match=remedy) as raised,
    ):
        broker.ensure_topics()
    assert not isinstance(raised.value, OutageError)


SASL = {"kafka_username": "me", "kafka_password": "hunter2"}


@pytest.mark.parametrize(
    ("settings", "protocol"),
    [
        ({"kafka_tls": True}, "SSL"),
        (SASL, "SASL_PLAINTEXT"),
        (SASL | {"kafka_tls": True, "kafka_sasl_mechanism": "PLAIN"}, "SASL_SSL"),
    ],
)
def test_faust_and_aiokafka_get_the_same_security(settings, protocol):
    security = Security.from_settings(Settings(**settings))
    assert security.client_options()["security_protocol"] == protocol
    assert credentials_to_aiokafka_auth(faust_credentials(security)) == security.client_options()
    assert "hunter2" not in repr(security)


def test_a_password_is_never_sent_in_the_clear():
    with pytest.raises(RejoinderError, match="in the clear"):
        Security.from_settings(Settings(**SASL, kafka_sasl_mechanism="PLAIN"))
