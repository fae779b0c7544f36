import pytest

from rejoinder_inference.folder.files import load_model
from rejoinder_inference.triton.repository import write_repository
from tests.services import kafka as kafka_service
from tests.services import triton as triton_service
from tests.services.processes import require
from tests.services.reddit import CLIENT_SECRET, TOKEN
from tests.services.stack import Stack


@pytest.fixture(scope="session")
def kafka():
    jars = require(kafka_service.find_jars(), kafka_service.REMEDY)
    with kafka_service.Kafka(jars) as broker:
        yield broker


@pytest.fixture(scope="session")
def triton(tmp_path_factory):
    server = require(triton_service.find_server(), triton_service.REMEDY)
    folder = tmp_path_factory.mktemp("triton")
    write_repository(folder / "models", load_model(), taggers=2)
    with triton_service.Triton(server, folder / "models", folder / "triton.log") as running:
        yield running.wait_until_ready()


@pytest.fixture
def stack(tmp_path, postgres, kafka, triton):
    quick = {"poll_seconds": 0.3, "reddit_requests_per_minute": 6000, "orphan_seconds": 20}
    with Stack(tmp_path, postgres, kafka, triton, **quick) as running:
        yield running
    secrets = [CLIENT_SECRET, TOKEN, postgres.password, kafka.password]
    secrets += [running.values[n] for n in ("secret", "reader_password", "feedback_password")]
    for process in running.processes:
        assert [secret for secret in secrets if secret in process.output()] == []
