"""Apache Kafka itself, at the version and with the settings that docker-compose.yml gives it."""

import asyncio
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import yaml
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError

from tests.services.processes import Process, free_port

REMEDY = "Kafka needs Java 17 or later, and Maven (Debian: apt-get install maven)"

_COMPOSE_FILE = Path(__file__).parents[2] / "docker-compose.yml"
_SERVICE = yaml.safe_load(_COMPOSE_FILE.read_bytes())["services"]["kafka"]
_QUICK_START = ["-Xmx384m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
_SECURE_LISTENERS = ("SSL", "SASL_PLAINTEXT", "SASL_SSL")


def find_jars():
    """Fetched once, into the Python environment's folder."""
    version = _SERVICE["image"].partition(":")[2]
    jars = Path(sys.prefix, f"kafka-{version}")
    if not (shutil.which("java") and (jars.exists() or shutil.which("mvn"))):
        return None
    if not jars.exists():
        with tempfile.TemporaryDirectory(dir=sys.prefix) as folder:
            pom = shutil.copy(Path(__file__).with_name("kafka-pom.xml"), folder)
            # A local repository of its own, since two test processes may be here at once.
            options = [f"-Dkafka.version={version}", f"-Dmaven.repo.local={folder}/repository"]
            goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
            command = ["mvn", "-B", "-q", "-f", pom, *options, goal]
            subprocess.run(command, check=True)
            with suppress(OSError):  # the other was first
                Path(folder, "target", "dependency").rename(jars)
    return jars


class Kafka:
    """One broker on 127.0.0.1. Beside compose's listener it has one for each kind of security."""

    def __init__(self, jars):
        self._folder = Path(tempfile.mkdtemp(prefix="rejoinder-kafka-"))
        self.addresses = {
            listener: f"127.0.0.1:{free_port()}"
            for listener in ("PLAINTEXT", "CONTROLLER", *_SECURE_LISTENERS)
        }
        self.address = self.addresses["PLAINTEXT"]
        self.username, self.password = "tester", secrets.token_hex(12)
        self.certificate = self._folder / "both.pem"  # the broker's, its authority and a client's
        self._properties = self._folder / "server.properties"
        log_level = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
        self._java = ["java", *_QUICK_START, log_level, "-cp", f"{jars}{os.sep}*"]
        command = [*self._java, "kafka.Kafka", self._properties]
        self._server = Process(command, self._folder / "kafka.log")

    def __enter__(self):
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout - -addext"
        command = ["openssl", *request.split(), "subjectAltName=IP:127.0.0.1"]
        pem = subprocess.run(command, capture_output=True, check=True).stdout
        self.certificate.write_bytes(pem)
        self._properties.write_text("".join(f"{k}={v}\n" for k, v in self._settings().items()))
        command = [*self._java, "kafka.tools.StorageTool", "format", "-c", self._properties]
        command += ["--cluster-id", "rejoinder-tests-cluster"]
        for bits in (256, 512):
            user = f"[name={self.username},password={self.password}]"
            command += ["--add-scram", f"SCRAM-SHA-{bits}={user}"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self._folder)

    def start(self):
        """Returns once it answers for metadata, which is later than when it takes connections."""

        def is_ready():
            try:
                return self._admin(lambda admin: admin.describe_cluster())["brokers"]
            except (KafkaError, OSError):
                return False

        self._server.start().wait_for(is_ready)

    def kill(self):
        self._server.kill()

    def secured(self, listener, mechanism="SCRAM-SHA-512"):
        """Gives Rejoinder's settings for one of the secure listeners."""
        settings = {"kafka": self.addresses[listener]}
        if "SSL" in listener:
            settings["kafka_ca_file"] = self.certificate
        if listener == "SSL":
            return settings | {"kafka_cert_file": self.certificate}
        login = {"kafka_username": self.username, "kafka_password": self.password}
        return settings | login | {"kafka_sasl_mechanism": mechanism}

    def describe(self, topic):
        """Gives a topic's count of partitions, and its settings."""
        (found,) = self._admin(lambda admin: admin.describe_topics([topic]))
        resource = ConfigResource(ConfigResourceType.TOPIC, topic)
        (reply,) = self._admin(lambda admin: admin.describe_configs([resource]))
        return len(found["partitions"]), {name: v for name, v, *_ in reply.resources[0][-1]}

    def expire(self, broker):
        """Has the broker's own retention delete all that the posts topic holds."""
        topic = broker.posts_topic

        def keep_for(milliseconds):
            resource = ConfigResource(
                ConfigResourceType.TOPIC, topic, {"retention.ms": milliseconds}
            )
            self._admin(lambda admin: admin.alter_configs([resource]))
            self._server.wait_for(lambda: self.describe(topic)[1]["retention.ms"] == milliseconds)

        keep_for("1")
        self._server.wait_for(lambda: not any(broker.offsets(topic).values()))
        keep_for("3600000")

    def _admin(self, request):
        async def ask():
            admin = AIOKafkaAdminClient(bootstrap_servers=self.address)
            try:
                await admin.start()
                return await request(admin)
            finally:
                await admin.close()

        return asyncio.run(ask())

    def _settings(self):
        # As the image does, but for the addresses and the folder.
        settings = {
            name.removeprefix("KAFKA_").lower().replace("_", "."): value
            for name, value in _SERVICE["environment"].items()
        }
        listeners = {name: f"{name}://{address}" for name, address in self.addresses.items()}
        settings |= {
            "listeners": ",".join(listeners.values()),
            "advertised.listeners": ",".join(listeners.values()),
            "controller.quorum.voters": f"{settings['node.id']}@{self.addresses['CONTROLLER']}",
            "log.dirs": self._folder / "data",
            # Retention is otherwise looked at every five minutes.
            "log.initial.task.delay.ms": 5000,
            "log.retention.check.interval.ms": 1000,
        }

        settings["listener.security.protocol.map"] += "".join(
            f",{name}:{name}" for name in _SECURE_LISTENERS
        )
        scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        plain = "org.apache.kafka.common.security.plain.PlainLoginModule required"
        return settings | {
            **{f"ssl.{store}.type": "PEM" for store in ("keystore", "truststore")},
            **{f"ssl.{store}.location": self.certificate for store in ("keystore", "truststore")},
            "listener.name.ssl.ssl.client.auth": "required",
            "listener.name.sasl_plaintext.sasl.enabled.mechanisms": "SCRAM-SHA-256,SCRAM-SHA-512",
            "listener.name.sasl_plaintext.scram-sha-256.sasl.jaas.config": scram,
            "listener.name.sasl_plaintext.scram-sha-512.sasl.jaas.config": scram,
            "listener.name.sasl_ssl.sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": (
                f'{plain} user_{self.username}="{self.password}";'
            ),
        }
