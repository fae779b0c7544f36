"""The whole deployment as separate processes on 127.0.0.1, without Docker."""

import os
import secrets
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from rejoinder.settings import Settings
from rejoinder.store.roles import DASHBOARD, READER
from tests.invented import SECRET
from tests.services import kafka as kafka_service
from tests.services import postgres as postgres_service
from tests.services import triton as triton_service
from tests.services.processes import Process, free_port, is_listening, rejoinder_command
from tests.services.reddit import StandInReddit


class Stack(ExitStack):
    """Starts Rejoinder's own processes around servers that are already up."""

    def __init__(self, folder, postgres, kafka, triton, **settings):
        super().__init__()
        self.folder, self.postgres, self.kafka, self.triton = folder, postgres, kafka, triton
        self.reddit = self.enter_context(StandInReddit())
        self.db = postgres.new_database()
        self.processes = []
        prefix = f"test{secrets.token_hex(4)}"
        reader_password, feedback_password = secrets.token_hex(12), secrets.token_hex(12)
        server = self.db.partition("@")[2]
        self.reader_db = f"postgresql://{READER}:{reader_password}@{server}"
        self.dashboard_db = f"postgresql://{DASHBOARD}:{feedback_password}@{server}"
        self.values = {
            "db": self.db,
            "secret": SECRET,
            "reader_password": reader_password,
            "feedback_password": feedback_password,
            "kafka": kafka.address,
            "kafka_prefix": prefix,
            "kafka_partitions": 4,
            "kafka_session_seconds": 6,
            "triton": triton.address,
            **self.reddit.settings,
            **settings,
        }
        self.settings = Settings(**self.values)
        self.environment = os.environ | {
            f"REJOINDER_{name.upper()}": str(value) for name, value in self.values.items()
        }
        self.run("migrate")

    def run(self, *arguments):
        done = subprocess.run(
            rejoinder_command(*arguments), env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, *arguments, script=None):
        command = [sys.executable, *script, *arguments] if script else rejoinder_command(*arguments)
        log = self.folder / f"{arguments[0]}-{len(self.processes) + 1}.log"
        self.processes.append(self.enter_context(Process(command, log, env=self.environment)))
        return self.processes[-1]

    def start_workers(self, count):
        workers = [self.start("worker") for _ in range(count)]
        for worker in workers:
            worker.wait_for(lambda worker=worker: "has partitions" in worker.output())
        return workers

    def start_dashboard(self, port=None):
        port = port or free_port()
        dashboard = self.start("dashboard", "--db", self.dashboard_db, "--port", port)
        dashboard.wait_for(lambda: is_listening(port))
        return f"http://127.0.0.1:{port}"


@contextmanager
def whole_stack(folder, **settings):
    """With servers of its own, for the contributor's script and the benchmarks."""
    programs = postgres_service.find_programs() or sys.exit(postgres_service.REMEDY)
    server = triton_service.find_server() or sys.exit(triton_service.REMEDY)
    jars = kafka_service.find_jars() or sys.exit(kafka_service.REMEDY)
    subprocess.run(
        rejoinder_command("triton-repo", folder / "models"), check=True, capture_output=True
    )
    with (
        triton_service.Triton(server, folder / "models", folder / "triton.log") as triton,
        postgres_service.Postgres(programs) as postgres,
        kafka_service.Kafka(jars) as kafka,
        Stack(folder, postgres, kafka, triton.wait_until_ready(), **settings) as stack,
    ):
        yield stack
